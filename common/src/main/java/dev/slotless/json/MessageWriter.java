package dev.slotless.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** Writes a message as a head that is remembered for its schema, and a streamed payload. */
final class MessageWriter {
    private static final byte[] NOTHING = {};
    private static final byte[] START = "{\"schema\":".getBytes(UTF_8);
    private static final byte[] PAYLOAD = ",\"payload\":".getBytes(UTF_8);
    private static final byte[] END = {'}'};

    private static final class Known {
        final byte[] head;
        final ValueWriter writer;

        /** The instance that was seen last. */
        @Nullable
        Schema schema;

        Known(@Nullable Schema schema, byte[] head, ValueWriter writer) {
            this.schema = schema;
            this.head = head;
            this.writer = writer;
        }
    }

    private final ConverterSettings settings;
    private final Known schemaless;
    private final Map<Schema, Known> bySchema = new HashMap<>();
    private final Recency<Known> recency;

    MessageWriter(ConverterSettings settings) {
        this.settings = settings;
        schemaless = compile(null, "null".getBytes(UTF_8));
        recency = new Recency<>(settings.cacheSize(), known -> bySchema.remove(known.schema));
    }

    byte[] write(@Nullable Schema schema, @Nullable Object value) {
        try {
            Known known = schema == null ? schemaless : find(schema);
            MessageBuffer message = new MessageBuffer(known.head, settings.schemas() ? END : NOTHING);
            try (JsonGenerator out = (settings.schemas() ? Jackson.PART : Jackson.DOCUMENT).createGenerator(message)) {
                known.writer.write(out, schema, value);
            }
            return message.finish();
        } catch (IOException | RuntimeException e) {
            throw Jackson.refusal("write a value as JSON", e);
        }
    }

    private synchronized Known find(Schema schema) throws IOException {
        Known known = bySchema.get(schema);
        if (known == null) {
            return learn(schema);
        }
        if (known.schema != schema) {
            // A connector that has rebuilt its schema once should not pay for a deep comparison ever after.
            bySchema.remove(known.schema);
            bySchema.put(schema, known);
            known.schema = schema;
        }
        recency.used(known);
        return known;
    }

    private Known learn(Schema schema) throws IOException {
        byte[] json;
        try {
            json = SchemaJson.write(schema, settings);
        } catch (IOException | RuntimeException e) {
            if (settings.schemas()) {
                throw e;
            }
            // Only its size was wanted, and without one it cannot be kept.
            return compile(schema, NOTHING);
        }
        Known known = compile(schema, json);
        recency.added(known, json.length);
        bySchema.put(schema, known);
        return known;
    }

    private Known compile(@Nullable Schema schema, byte[] json) {
        MessageBuffer head = new MessageBuffer(START, PAYLOAD);
        head.write(json, 0, json.length);
        return new Known(schema, settings.schemas() ? head.finish() : NOTHING, ValueWriter.of(schema, settings));
    }

    synchronized int schemasKnown() {
        return bySchema.size();
    }
}
