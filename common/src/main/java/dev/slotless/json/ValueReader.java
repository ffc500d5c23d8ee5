package dev.slotless.json;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.Base64Variants;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Base64;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * Reads the values of one schema. This class has the scalars, and a subclass has each container. It is as lenient as
 * Kafka: JSON of the wrong kind is false, zero or null, unless the type is a logical one.
 */
class ValueReader {
    private final @Nullable Schema schema;
    private final Kind kind;
    private final boolean optional;
    private final @Nullable Object insteadOfNull;

    ValueReader(@Nullable Schema schema, ConverterSettings settings) {
        this.schema = schema;
        kind = Kind.of(schema);
        optional = schema == null || schema.isOptional();
        insteadOfNull = schema != null && settings.nullIsDefault() ? schema.defaultValue() : null;
    }

    static ValueReader of(@Nullable Schema schema, ConverterSettings settings) {
        if (schema == null) {
            return new CollectionReader(settings);
        }
        return switch (Kind.of(schema)) {
            case STRUCT -> new StructReader(schema, settings);
            case ARRAY, MAP -> new CollectionReader(schema, settings);
            default -> new ValueReader(schema, settings);
        };
    }

    /** Reads from the current token to the value's last. */
    final @Nullable Object read(JsonParser in) throws IOException {
        return in.currentToken() == JsonToken.VALUE_NULL ? absent() : readPresent(in);
    }

    final @Nullable Object absent() {
        if (insteadOfNull == null && !optional) {
            throw new DataException("A required " + kind + " is null or missing");
        }
        return insteadOfNull;
    }

    @Nullable
    Object readPresent(JsonParser in) throws IOException {
        return switch (kind) {
            case BOOLEAN -> Boolean.TRUE.equals(Tree.read(in));
            case INT8 -> number(in).byteValue();
            case INT16 -> number(in).shortValue();
            case INT32 -> number(in).intValue();
            case INT64 -> number(in).longValue();
            case FLOAT32 -> floating(in).floatValue();
            case FLOAT64 -> floating(in).doubleValue();
            case STRING -> text(in);
            case BYTES -> {
                String text = text(in);
                yield text == null ? null : base64(text);
            }
            case DECIMAL -> decimal(in);
            case DATE -> Date.toLogical(schema, exactInt(in));
            case TIME -> Time.toLogical(schema, exactInt(in));
            case TIMESTAMP -> {
                expect(in, JsonToken.VALUE_NUMBER_INT, "a whole number");
                yield Timestamp.toLogical(schema, number(in).longValue());
            }
            default -> throw new IllegalStateException(kind + " is not a scalar");
        };
    }

    static Number number(JsonParser in) throws IOException {
        if (in.hasToken(JsonToken.VALUE_NUMBER_INT)) {
            return in.getNumberValue();
        }
        if (in.hasToken(JsonToken.VALUE_NUMBER_FLOAT)) {
            return in.getDecimalValue();
        }
        Tree.read(in);
        return 0;
    }

    /** The one departure from Kafka, which writes these three strings and reads them as zero. */
    private static Number floating(JsonParser in) throws IOException {
        if (!in.hasToken(JsonToken.VALUE_STRING)) {
            return number(in);
        }
        return switch (in.getText()) {
            case "NaN" -> Double.NaN;
            case "Infinity" -> Double.POSITIVE_INFINITY;
            case "-Infinity" -> Double.NEGATIVE_INFINITY;
            default -> 0.0;
        };
    }

    private static @Nullable String text(JsonParser in) throws IOException {
        if (in.hasToken(JsonToken.VALUE_STRING)) {
            return in.getText();
        }
        Tree.read(in);
        return null;
    }

    private BigDecimal decimal(JsonParser in) throws IOException {
        if (in.hasToken(JsonToken.VALUE_NUMBER_INT) || in.hasToken(JsonToken.VALUE_NUMBER_FLOAT)) {
            return in.getDecimalValue();
        }
        expect(in, JsonToken.VALUE_STRING, "a number or base64");
        byte[] unscaled = base64(in.getText());
        if (unscaled.length == 0 || requireNonNull(schema).parameters() == null) {
            throw new DataException("A DECIMAL in base64 must have at least one byte, and a scale in its schema");
        }
        return Decimal.toLogical(schema, unscaled);
    }

    private int exactInt(JsonParser in) throws IOException {
        if (!in.hasToken(JsonToken.VALUE_NUMBER_INT) || in.getNumberType() != JsonParser.NumberType.INT) {
            throw unfit("a whole number of 32 bits");
        }
        return in.getIntValue();
    }

    /** The JDK's decoder is the faster. Jackson's, which Kafka uses, also takes blanks but insists on padding. */
    private static byte[] base64(String text) {
        try {
            return !text.isEmpty() && text.length() % 4 == 0
                    ? Base64.getDecoder().decode(text)
                    : spacedBase64(text);
        } catch (IllegalArgumentException e) {
            return spacedBase64(text);
        }
    }

    private static byte[] spacedBase64(String text) {
        try {
            return Base64Variants.getDefaultVariant().decode(text.trim());
        } catch (IllegalArgumentException e) {
            throw new DataException("A string that stands for bytes is not valid base64");
        }
    }

    final void expect(JsonParser in, JsonToken token, String description) {
        if (!in.hasToken(token)) {
            throw unfit(description);
        }
    }

    final DataException unfit(String description) {
        return new DataException("The JSON of a " + kind + " must be " + description);
    }
}
