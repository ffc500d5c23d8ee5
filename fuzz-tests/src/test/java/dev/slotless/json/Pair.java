package dev.slotless.json;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.json.JsonConverter;

/** Our converter and Kafka's under the same settings, and the checks that they agree. */
final class Pair {
    private static final String REFUSED = "refused";

    final FastJsonConverter ours = new FastJsonConverter();
    private final JsonConverter kafkas = new JsonConverter(false);
    private final Map<String, ?> settings;

    Pair(Map<String, ?> settings) {
        this.settings = settings;
        ours.configure(settings, false);
        kafkas.configure(settings, false);
    }

    /** The message that both write, or null if both refuse. */
    byte[] write(Schema schema, Object value) {
        Object expected = outcome(() -> kafkas.fromConnectData("t", schema, value), RuntimeException.class);
        Object actual = outcome(() -> ours.fromConnectData("t", schema, value), DataException.class);
        assertThat(text(actual)).isEqualTo(text(expected));
        return actual instanceof byte[] message ? message : null;
    }

    /** Whether both read the message. Ours reads it twice: as a stranger, and with its schema known. */
    boolean read(byte[] message) {
        String text = settings + " " + new String(message, UTF_8).replace("\0", "");
        boolean nonFinite = text.contains("NaN") || text.contains("Infinity");
        Object expected = plain(outcome(() -> kafkas.toConnectData("t", message), RuntimeException.class), nonFinite);
        for (int i = 0; i < 2; i++) {
            Object actual = outcome(() -> ours.toConnectData("t", message), DataException.class);
            assertThat(plain(actual, nonFinite)).as("%s", text).isEqualTo(expected);
        }
        return !REFUSED.equals(expected);
    }

    private static Object outcome(Supplier<Object> conversion, Class<? extends RuntimeException> refusal) {
        try {
            return conversion.get();
        } catch (RuntimeException e) {
            assertThat(e).isInstanceOf(refusal);
            return REFUSED;
        }
    }

    private static Object text(Object outcome) {
        return outcome instanceof byte[] bytes ? new String(bytes, ISO_8859_1) : outcome;
    }

    /**
     * A form whose {@code equals} looks into byte arrays, wherever they are.
     *
     * @param zeroed whether to take what is not finite for zero, as Kafka does
     */
    private static Object plain(Object value, boolean zeroed) {
        List<Object> parts = new ArrayList<>();
        if (value instanceof SchemaAndValue both) {
            Collections.addAll(parts, both.schema(), both.value());
        } else if (value instanceof Schema schema) {
            Collections.addAll(parts, schema.type(), schema.isOptional(), schema.name(), schema.version());
            Collections.addAll(parts, schema.doc(), schema.parameters(), schema.defaultValue());
            switch (schema.type()) {
                case STRUCT ->
                    schema.fields().forEach(field -> Collections.addAll(parts, field.name(), field.schema()));
                case MAP -> Collections.addAll(parts, schema.keySchema(), schema.valueSchema());
                case ARRAY -> parts.add(schema.valueSchema());
                default -> {}
            }
        } else if (value instanceof Struct struct) {
            parts.add(Struct.class);
            struct.schema().fields().forEach(field -> parts.add(struct.getWithoutDefault(field.name())));
        } else if (value instanceof List<?> list) {
            parts.addAll(list);
        } else if (value instanceof Map<?, ?> map) {
            // Keys that Kafka reads as zero collide, so only we have all their entries.
            boolean comparable = !zeroed || map.keySet().stream().allMatch(String.class::isInstance);
            return map.entrySet().stream()
                    .map(entry -> comparable ? plain(Arrays.asList(entry.getKey(), entry.getValue()), zeroed) : "")
                    .collect(Collectors.toSet());
        } else if (value instanceof byte[] bytes) {
            return ByteBuffer.wrap(bytes);
        } else if (zeroed && (value instanceof Double || value instanceof Float)) {
            double number = ((Number) value).doubleValue();
            return List.of(value.getClass(), Double.isFinite(number) ? number : 0.0);
        } else {
            return value;
        }
        parts.replaceAll(part -> plain(part, zeroed));
        return parts;
    }
}
