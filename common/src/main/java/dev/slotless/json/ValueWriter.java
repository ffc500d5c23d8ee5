package dev.slotless.json;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Writes the values of one schema. This class has the scalars, and a subclass has each container. */
class ValueWriter {
    private static final long DAY = 86_400_000;

    private final Kind kind;
    private final boolean optional;
    private final @Nullable Object insteadOfNull;
    private final boolean numericDecimals;

    ValueWriter(@Nullable Schema schema, ConverterSettings settings) {
        kind = Kind.of(schema);
        optional = schema == null || schema.isOptional();
        insteadOfNull = schema != null && settings.nullIsDefault() ? schema.defaultValue() : null;
        numericDecimals = settings.numericDecimals();
    }

    static ValueWriter of(@Nullable Schema schema, ConverterSettings settings) {
        if (schema == null) {
            return new CollectionWriter(settings);
        }
        return switch (Kind.of(schema)) {
            case STRUCT -> new StructWriter(schema, settings);
            case ARRAY, MAP -> new CollectionWriter(schema, settings);
            default -> new ValueWriter(schema, settings);
        };
    }

    /**
     * @param schema the record's own instance of this writer's schema. A struct is checked against it, which costs
     *     nothing when they share it, even if the connector builds new schemas for each record
     */
    final void write(JsonGenerator out, @Nullable Schema schema, @Nullable Object value) throws IOException {
        Object present = value == null ? insteadOfNull : value;
        if (present != null) {
            try {
                writePresent(out, schema, present);
            } catch (ClassCastException e) {
                throw unfit(present);
            }
        } else if (optional) {
            out.writeNull();
        } else {
            throw new DataException("A required " + kind + " is null. Make its schema optional, or give it a value");
        }
    }

    void writePresent(JsonGenerator out, @Nullable Schema schema, Object value) throws IOException {
        switch (kind) {
            case BOOLEAN -> out.writeBoolean((Boolean) value);
            case INT8 -> out.writeNumber(((Byte) value).intValue());
            case INT16 -> out.writeNumber(((Short) value).intValue());
            case INT32 -> out.writeNumber(((Integer) value).intValue());
            case INT64 -> out.writeNumber(((Long) value).longValue());
            case FLOAT32 -> out.writeNumber(((Float) value).floatValue());
            case FLOAT64 -> out.writeNumber(((Double) value).doubleValue());
            case STRING -> out.writeString(value instanceof String text ? text : ((CharSequence) value).toString());
            case BYTES -> out.writeBinary(bytes(value));
            case DECIMAL -> {
                if (numericDecimals) {
                    out.writeNumber((BigDecimal) value);
                } else {
                    out.writeBinary(Decimal.fromLogical(schema, (BigDecimal) value));
                }
            }
            case DATE -> out.writeNumber(days(schema, (java.util.Date) value));
            case TIME -> out.writeNumber(Time.fromLogical(schema, (java.util.Date) value));
            case TIMESTAMP -> out.writeNumber(Timestamp.fromLogical(schema, (java.util.Date) value));
            default -> throw unfit(value);
        }
    }

    /** Kafka writes a buffer's whole array, whatever its position and limit. */
    @SuppressWarnings("ByteBufferBackingArray")
    static byte[] bytes(Object value) {
        return value instanceof ByteBuffer buffer ? buffer.array() : (byte[]) value;
    }

    /** Connect's own conversion builds a calendar, so it is left only the dates that it refuses. */
    @SuppressWarnings("JavaUtilDate")
    private static int days(@Nullable Schema schema, java.util.Date date) {
        long millis = date.getTime();
        return millis % DAY == 0 ? (int) (millis / DAY) : Date.fromLogical(schema, date);
    }

    final DataException unfit(Object value) {
        String wanted = kind == Kind.ANY ? "without a schema" : "as " + kind;
        return new DataException("A " + value.getClass().getName() + " cannot be written " + wanted);
    }
}
