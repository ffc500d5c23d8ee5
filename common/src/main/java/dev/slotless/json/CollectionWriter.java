package dev.slotless.json;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** Writes arrays, maps, and whatever has no schema. */
final class CollectionWriter extends ValueWriter {
    private final ValueWriter keys;
    private final ValueWriter values;

    CollectionWriter(Schema schema, ConverterSettings settings) {
        super(schema, settings);
        values = of(schema.valueSchema(), settings);
        keys = schema.type() == Schema.Type.MAP ? of(schema.keySchema(), settings) : values;
    }

    CollectionWriter(ConverterSettings settings) {
        super(null, settings);
        keys = this;
        values = this;
    }

    @Override
    void writePresent(JsonGenerator out, @Nullable Schema schema, Object value) throws IOException {
        if (schema == null) {
            writeByClass(out, value);
        } else if (schema.type() == Schema.Type.ARRAY) {
            writeArray(out, schema.valueSchema(), (Collection<?>) value);
        } else if (schema.keySchema().type() == Schema.Type.STRING) {
            writeObject(out, schema.valueSchema(), named(schema.keySchema(), (Map<?, ?>) value));
        } else {
            writePairs(out, schema.keySchema(), schema.valueSchema(), (Map<?, ?>) value);
        }
    }

    private void writeByClass(JsonGenerator out, Object value) throws IOException {
        if (value instanceof List<?> list) {
            writeArray(out, null, list);
        } else if (value instanceof Map<?, ?> map) {
            if (hasOnlyStringKeys(map)) {
                writeObject(out, null, map);
            } else {
                writePairs(out, null, null, map);
            }
        } else if (value instanceof byte[] || value instanceof ByteBuffer) {
            out.writeBinary(bytes(value));
        } else if (value instanceof String
                || value instanceof Boolean
                || value instanceof Byte
                || value instanceof Short
                || value instanceof Integer
                || value instanceof Long
                || value instanceof Float
                || value instanceof Double) {
            out.writeObject(value);
        } else {
            throw unfit(value);
        }
    }

    private void writeArray(JsonGenerator out, @Nullable Schema schema, Collection<?> elements) throws IOException {
        out.writeStartArray();
        for (Object element : elements) {
            values.write(out, schema, element);
        }
        out.writeEndArray();
    }

    private void writeObject(JsonGenerator out, @Nullable Schema valueSchema, Map<?, ?> map) throws IOException {
        out.writeStartObject();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            out.writeFieldName((String) entry.getKey());
            values.write(out, valueSchema, entry.getValue());
        }
        out.writeEndObject();
    }

    private void writePairs(JsonGenerator out, @Nullable Schema keySchema, @Nullable Schema valueSchema, Map<?, ?> map)
            throws IOException {
        out.writeStartArray();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            out.writeStartArray();
            keys.write(out, keySchema, entry.getKey());
            values.write(out, valueSchema, entry.getValue());
            out.writeEndArray();
        }
        out.writeEndArray();
    }

    /** Any other key is named by its JSON's text, such as {@code null}, and may then coincide with another. */
    private Map<?, ?> named(Schema keySchema, Map<?, ?> map) throws IOException {
        if (Kind.of(keySchema) == Kind.STRING && hasOnlyStringKeys(map)) {
            return map;
        }
        Map<String, @Nullable Object> named = new LinkedHashMap<>();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            MessageBuffer key = new MessageBuffer();
            try (JsonGenerator out = Jackson.PART.createGenerator(key)) {
                keys.write(out, keySchema, entry.getKey());
            }
            try (JsonParser in = Jackson.PART.createParser(key.finish())) {
                in.nextToken();
                named.put(in.getText(), entry.getValue());
            }
        }
        return named;
    }

    private static boolean hasOnlyStringKeys(Map<?, ?> map) {
        for (Object key : map.keySet()) {
            if (!(key instanceof String)) {
                return false;
            }
        }
        return true;
    }
}
