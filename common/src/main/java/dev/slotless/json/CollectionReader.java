package dev.slotless.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** Reads arrays, maps, and whatever has no schema. */
final class CollectionReader extends ValueReader {
    private final @Nullable Schema schema;
    private final ValueReader keys;
    private final ValueReader values;

    CollectionReader(Schema schema, ConverterSettings settings) {
        super(schema, settings);
        this.schema = schema;
        values = of(schema.valueSchema(), settings);
        keys = schema.type() == Schema.Type.MAP ? of(schema.keySchema(), settings) : values;
    }

    CollectionReader(ConverterSettings settings) {
        super(null, settings);
        schema = null;
        keys = this;
        values = this;
    }

    @Override
    @Nullable
    Object readPresent(JsonParser in) throws IOException {
        if (schema == null) {
            return readByToken(in);
        }
        if (schema.type() == Schema.Type.ARRAY) {
            return readArray(in);
        }
        return schema.keySchema().type() == Schema.Type.STRING ? readObject(in, new HashMap<>()) : readPairs(in);
    }

    private @Nullable Object readByToken(JsonParser in) throws IOException {
        JsonToken token = in.currentToken();
        if (token == null) {
            return null;
        }
        return switch (token) {
            case START_OBJECT -> readObject(in, new HashMap<>());
            case START_ARRAY -> readArray(in);
            case VALUE_NUMBER_INT -> number(in).longValue();
            case VALUE_NUMBER_FLOAT -> number(in).doubleValue();
            default -> Tree.read(in);
        };
    }

    /** Kafka takes an object for the array of its values, and a scalar for an empty array. */
    private List<@Nullable Object> readArray(JsonParser in) throws IOException {
        List<@Nullable Object> elements = new ArrayList<>();
        if (in.hasToken(JsonToken.START_ARRAY)) {
            while (in.nextToken() != JsonToken.END_ARRAY) {
                elements.add(values.read(in));
            }
        } else if (in.hasToken(JsonToken.START_OBJECT)) {
            elements.addAll(readObject(in, new LinkedHashMap<>()).values());
        } else {
            Tree.read(in);
        }
        return elements;
    }

    private Map<String, @Nullable Object> readObject(JsonParser in, Map<String, @Nullable Object> map)
            throws IOException {
        expect(in, JsonToken.START_OBJECT, "an object, since its keys are strings");
        for (String key = in.nextFieldName(); key != null; key = in.nextFieldName()) {
            in.nextToken();
            map.put(key, values.read(in));
        }
        return map;
    }

    private Map<@Nullable Object, @Nullable Object> readPairs(JsonParser in) throws IOException {
        String shape = "an array of [key, value] pairs, since its keys are not strings";
        expect(in, JsonToken.START_ARRAY, shape);
        Map<@Nullable Object, @Nullable Object> map = new HashMap<>();
        while (in.nextToken() != JsonToken.END_ARRAY) {
            if (!in.hasToken(JsonToken.START_ARRAY) || in.nextToken() == JsonToken.END_ARRAY) {
                throw unfit(shape);
            }
            Object key = keys.read(in);
            if (in.nextToken() == JsonToken.END_ARRAY) {
                throw unfit(shape);
            }
            map.put(key, values.read(in));
            in.nextToken();
            expect(in, JsonToken.END_ARRAY, shape);
        }
        return map;
    }
}
