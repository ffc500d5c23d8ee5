package dev.slotless.value;

import dev.slotless.value.ColumnCodec.Encoded;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** {@code numeric} and {@code money}, in each {@link DecimalMode}. */
final class Decimals {
    static final int MAX_SCALE = 16_383;

    private static final int MAX_WHOLE_DIGITS = 131_072;
    private static final int MAX_DIGITS = MAX_WHOLE_DIGITS + MAX_SCALE;
    private static final int TYPMOD_HEADER = 4;
    private static final Size MONEY = new Size(19, 2);

    /** A type's precision and scale as they are published. */
    record Size(int precision, int scale) {}

    private Decimals() {}

    static Mapping numeric(int typmod, DecimalMode mode) {
        return switch (mode) {
            case PRECISE -> typmod < TYPMOD_HEADER ? variableScale() : fixedScale(size(typmod));
            case DOUBLE ->
                new Mapping(SchemaBuilder.float64(), "0", (schema, text) -> new Encoded(Double.valueOf(text), false));
            case STRING -> new Mapping(SchemaBuilder.string(), "0", (schema, text) -> asString(text));
        };
    }

    /** Money is a numeric once {@code -$1,234.56} has lost its symbol and its commas. */
    static Mapping money(DecimalMode mode) {
        Mapping plain = mode == DecimalMode.PRECISE ? scaled(MONEY.scale()) : numeric(-1, mode);
        return new Mapping(
                plain.schema(),
                plain.zero(),
                (schema, text) ->
                        plain.encoder().encode(schema, text.replace("$", "").replace(",", "")));
    }

    static String variableScaleText(Struct decimal) {
        BigInteger unscaled = new BigInteger(PgText.bytes(decimal.getWithoutDefault("value")));
        return text(new BigDecimal(unscaled, (Integer) decimal.getWithoutDefault("scale")));
    }

    static String text(BigDecimal value) {
        if (!fits(value)) {
            throw new DataException("The number does not fit a numeric, which has at most " + MAX_WHOLE_DIGITS
                    + " digits before the point and " + MAX_SCALE + " after it");
        }
        return value.toPlainString();
    }

    /** 1e999999999 would take a gigabyte to write out. The bits come first, because counting digits is slow too. */
    private static boolean fits(BigDecimal value) {
        return value.unscaledValue().bitLength() <= 4 * MAX_DIGITS
                && value.scale() <= MAX_SCALE
                && (long) value.precision() - value.scale() <= MAX_WHOLE_DIGITS;
    }

    /** Null for a numeric of any size. */
    static @Nullable Size size(PgType.Named type) {
        if (type.name().equals("money")) {
            return MONEY;
        }
        return type.typmod() < TYPMOD_HEADER ? null : size(type.typmod());
    }

    private static Size size(int typmod) {
        int modifier = typmod - TYPMOD_HEADER;
        int precision = modifier >> 16;
        int scale = (modifier << 21) >> 21; // eleven bits, signed
        // Avro wants 0 <= scale <= precision, so numeric(2,-3) and numeric(2,5) are widened to (5,0) and (5,5).
        return new Size(scale < 0 ? precision - scale : Math.max(precision, scale), Math.max(scale, 0));
    }

    private static Mapping fixedScale(Size size) {
        Mapping mapping = scaled(size.scale());
        mapping.schema().parameter("connect.decimal.precision", Integer.toString(size.precision()));
        return mapping;
    }

    private static Mapping scaled(int scale) {
        return new Mapping(Decimal.builder(scale), "0", (schema, text) -> {
            BigDecimal value = parse(text);
            return new Encoded(value.setScale(scale, RoundingMode.HALF_UP), value.scale() == scale);
        });
    }

    private static Mapping variableScale() {
        SchemaBuilder builder = Logical.schema(Schema.Type.STRUCT, Logical.VARIABLE_SCALE_DECIMAL)
                .doc("Variable scaled decimal")
                .field("scale", Schema.INT32_SCHEMA)
                .field("value", Schema.BYTES_SCHEMA);
        return new Mapping(builder, "0", (schema, text) -> {
            BigDecimal value = parse(text);
            Struct decimal = new Struct(schema)
                    .put("scale", value.scale())
                    .put("value", value.unscaledValue().toByteArray());
            return new Encoded(decimal, true);
        });
    }

    private static Encoded asString(String text) {
        return switch (text) {
            case "NaN" -> new Encoded("NAN", false);
            case "Infinity" -> new Encoded("POSITIVE_INFINITY", false);
            case "-Infinity" -> new Encoded("NEGATIVE_INFINITY", false);
            default -> new Encoded(text, true);
        };
    }

    private static BigDecimal parse(String text) {
        // A column that was text before may hold anything, and the time to read digits grows with their square.
        BigDecimal value = text.length() > MAX_DIGITS + "-.".length() ? null : new BigDecimal(text);
        if (value == null || !fits(value)) {
            throw new IllegalArgumentException("not a numeric");
        }
        return value;
    }
}
