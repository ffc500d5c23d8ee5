package dev.slotless.value;

import static dev.slotless.value.Times.DAY;
import static dev.slotless.value.Times.MILLISECOND;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.errors.DataException;

/** PostgreSQL's input text for Connect values, whatever the JVM's zone and locale and the session's date styles. */
public final class PgText {

    private PgText() {}

    /** Throws {@link DataException} with the reason, to which the caller adds the field and the remedy. */
    public static String of(Schema schema, Object value) {
        return explaining(schema, value, () -> logical(schema, value));
    }

    static String explaining(Schema schema, Object value, Supplier<String> text) {
        try {
            return text.get();
        } catch (DataException explained) {
            throw explained;
        } catch (RuntimeException e) {
            // The cause stays out: its message may quote the value.
            throw new DataException("A " + value.getClass().getSimpleName() + " value is not a valid "
                    + describe(schema) + " (" + e.getClass().getSimpleName()
                    + ")");
        }
    }

    private static String logical(Schema schema, Object value) {
        return switch (Objects.requireNonNullElse(schema.name(), "")) {
            case Decimal.LOGICAL_NAME -> Decimals.text((BigDecimal) value);
            case Logical.VARIABLE_SCALE_DECIMAL -> Decimals.variableScaleText((Struct) value);
            case Logical.DATE -> Timestamps.dateText(count(value));
            case Logical.TIME -> Times.clockText(count(value) * MILLISECOND);
            case Logical.MICRO_TIME, Logical.MICRO_DURATION -> Times.clockText(count(value));
            case Logical.TIMESTAMP -> Timestamps.timestampText(count(value), MILLISECOND, "");
            case Logical.MICRO_TIMESTAMP -> Timestamps.timestampText(count(value), 1, "");
            case Logical.ZONED_TIMESTAMP, Logical.ISO_TIMESTAMP -> Timestamps.zonedText((String) value);
            case Logical.ISO_DATE -> Timestamps.isoDateText((String) value);
            case Logical.NANO_TIME, Logical.NANO_DURATION -> Times.nanoClockText(count(value));
            case Logical.NANO_TIMESTAMP -> Timestamps.nanoTimestampText(count(value));
            case Logical.STRUCTURED_DATE,
                    Logical.STRUCTURED_TIME,
                    Logical.STRUCTURED_TIMESTAMP,
                    Logical.STRUCTURED_ZONED_TIME,
                    Logical.STRUCTURED_ZONED_TIMESTAMP -> StructuredTimes.text((Struct) value);
            case Logical.STRUCTURED_DURATION -> StructuredTimes.durationText((Struct) value);
            case Logical.GEOMETRY, Logical.GEOGRAPHY -> Geometries.text((Struct) value);
            case Logical.CIRCLE -> Geometries.circleText((Struct) value);
            case Logical.LINE -> Geometries.lineText((Struct) value);
            case Logical.SPARSE_VECTOR, Logical.SPARSE_DOUBLE_VECTOR -> Vectors.sparseText((Struct) value);
            case Logical.BITS -> Bits.text(schema, bytes(value));
            case Logical.POINT -> Floats.pointText((Struct) value);
            // Connect's own temporal types, which transforms such as TimestampConverter produce.
            case Date.LOGICAL_NAME -> Timestamps.dateText(Math.floorDiv(millis(value), DAY / MILLISECOND));
            case Time.LOGICAL_NAME -> Times.clockText(millis(value) * MILLISECOND);
            case Timestamp.LOGICAL_NAME -> Timestamps.timestampText(millis(value), MILLISECOND, "+00");
            default -> plain(schema, value);
        };
    }

    private static String plain(Schema schema, Object value) {
        return switch (schema.type()) {
            case STRING -> (String) value;
            case INT8, INT16, INT32, INT64, FLOAT32, FLOAT64 -> ((Number) value).toString();
            // A boolean may come from bit(1), and digits are the one spelling that both types read.
            case BOOLEAN -> (Boolean) value ? "1" : "0";
            case BYTES -> "\\x" + HexFormat.of().formatHex(bytes(value));
            case ARRAY -> ArrayValues.text(schema.valueSchema(), (List<?>) value);
            case MAP -> Hstores.json((Map<?, ?>) value);
            case STRUCT -> throw new DataException("A " + describe(schema) + " has no PostgreSQL form");
        };
    }

    static byte[] bytes(Object value) {
        if (value instanceof ByteBuffer buffer) {
            byte[] bytes = new byte[buffer.remaining()];
            buffer.duplicate().get(bytes);
            return bytes;
        }
        return (byte[]) value;
    }

    private static long count(Object value) {
        return ((Number) value).longValue();
    }

    @SuppressWarnings("JavaUtilDate") // Connect's choice
    private static long millis(Object value) {
        return ((java.util.Date) value).getTime();
    }

    private static String describe(Schema schema) {
        return schema.name() == null ? schema.type().getName() : schema.type().getName() + " named " + schema.name();
    }
}
