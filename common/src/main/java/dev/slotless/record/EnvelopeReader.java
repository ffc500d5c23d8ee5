package dev.slotless.record;

import dev.slotless.record.ChangeRecord.Image;
import dev.slotless.record.ChangeRecord.Sequence;
import dev.slotless.record.Envelope.Source;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Checks an envelope and takes it apart. */
final class EnvelopeReader {
    private static final String SEND_ENVELOPES =
            "Send whole change envelopes: remove transforms that unwrap or cut them";

    private EnvelopeReader() {}

    static ChangeRecord read(@Nullable Object key, Object value) {
        Struct envelope = struct("value", value);
        Struct source = required(envelope, Envelope.SOURCE, Struct.class);
        Integer format = optional(source, Source.FORMAT, Integer.class);
        if (format != null && format > Source.CURRENT_FORMAT) {
            throw new DataException("The record has format " + format + ", and this version of Slotless reads up to "
                    + Source.CURRENT_FORMAT + ". Upgrade it");
        }
        Operation operation = Operation.of(required(envelope, Envelope.OP, String.class))
                .orElseThrow(() -> new DataException(
                        "The record's op is none of c, u, d, r and t. Keep such records out with a Filter transform"));
        Map<?, ?> exact = optional(source, Source.EXACT, Map.class);
        Long millis = optional(source, Envelope.TS_MS, Long.class);
        return new ChangeRecord(
                operation,
                key == null ? null : struct("key", key),
                image(envelope, Envelope.BEFORE, exact),
                image(envelope, Envelope.AFTER, exact),
                optional(source, Source.DB, String.class),
                optional(source, Source.SCHEMA, String.class),
                required(source, Source.TABLE, String.class),
                millis == null ? null : Instant.ofEpochMilli(millis),
                sequence(source),
                Mark.parse(optional(source, Source.MARKS, String.class)),
                optional(source, Source.GENERATION, Long.class));
    }

    private static Struct struct(String part, Object data) {
        if (data instanceof Struct struct) {
            return struct;
        }
        throw new DataException("The record's " + part + " is not a struct with a schema. Set " + part
                + ".converter to the converter that wrote it, with schemas enabled");
    }

    private static @Nullable Image image(Struct envelope, String name, @Nullable Map<?, ?> exact) {
        Struct fields = optional(envelope, name, Struct.class);
        if (fields == null) {
            return null;
        }
        if (exact == null) {
            return new Image(fields, Map.of());
        }
        String prefix = name + '.';
        Map<String, String> texts = new HashMap<>();
        exact.forEach((path, text) -> {
            if (path instanceof String field && field.startsWith(prefix) && text instanceof String string) {
                texts.put(field.substring(prefix.length()), string);
            }
        });
        return new Image(fields, texts);
    }

    private static @Nullable Sequence sequence(Struct source) {
        String stream = optional(source, Source.STREAM, String.class);
        try {
            return stream == null
                    ? null
                    : new Sequence(stream, Position.parse(required(source, Source.SEQUENCE, String.class)));
        } catch (IllegalArgumentException e) {
            throw new DataException("The record's sequence is damaged. " + e.getMessage() + ". " + SEND_ENVELOPES, e);
        }
    }

    private static <T> T required(Struct struct, String name, Class<T> type) {
        T value = optional(struct, name, type);
        if (value == null) {
            throw new DataException("The record has no field '" + name + "'. " + SEND_ENVELOPES);
        }
        return value;
    }

    private static <T> @Nullable T optional(Struct struct, String name, Class<T> type) {
        Object value = struct.schema().field(name) == null ? null : struct.getWithoutDefault(name);
        if (value != null && !type.isInstance(value)) {
            throw new DataException(
                    "The record's field '" + name + "' is no " + type.getSimpleName() + ". " + SEND_ENVELOPES);
        }
        return type.cast(value);
    }
}
