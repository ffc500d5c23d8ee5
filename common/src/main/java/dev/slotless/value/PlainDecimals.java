package dev.slotless.value;

import static dev.slotless.value.PlainJson.DECIMAL_FORMAT;
import static dev.slotless.value.PlainJson.OR_SCHEMAS;

import dev.slotless.value.PlainJson.DecimalFormat;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** {@code numeric} and {@code money} in JSON without a schema, where they are objects, strings or numbers. */
final class PlainDecimals {
    private static final Pattern DIGITS = Pattern.compile("-?\\d+(\\.\\d+)?");

    /** A decimal of so many digits comes back from a double, or a long, as it was. */
    private static final int DOUBLE_DIGITS = 15;

    private static final int LONG_DIGITS = 18;

    private PlainDecimals() {}

    static String text(PgType.Named type, DecimalFormat format, Object json) {
        Decimals.Size size = Decimals.size(type);
        if (json instanceof Map<?, ?> variable) {
            long scale = PlainJson.as(Long.class, variable.get("scale"));
            if (scale > Decimals.MAX_SCALE || scale < -Decimals.MAX_SCALE) {
                throw PlainJson.mismatch("The scale is out of range");
            }
            return scaled(variable.get("value"), (int) scale);
        }
        return json instanceof Number number
                ? fromNumber(number, size)
                : fromString(PlainJson.as(String.class, json), format, size);
    }

    private static String fromString(String string, DecimalFormat format, Decimals.@Nullable Size size) {
        if (format == DecimalFormat.BASE64) {
            if (size == null) {
                throw PlainJson.mismatch("Base64 holds no scale, and the column has none");
            }
            return scaled(string, size.scale());
        }
        // "1234" is also the base64 of -2658824, but base64 comes in fours and has no point or minus.
        boolean mayBeBase64 = string.length() % 4 == 0 && !string.contains(".") && !string.startsWith("-");
        if (DIGITS.matcher(string).matches() && (format == DecimalFormat.DIGITS || !mayBeBase64)) {
            return string;
        }
        throw new DataException("The string may be base64, which holds no scale. Set " + DECIMAL_FORMAT
                + "=digits if the source has decimal.handling.mode=string, or to base64 if it has"
                + " decimal.handling.mode=precise and such columns have the same scale on both sides" + OR_SCHEMAS);
    }

    /** The converter has made it a double, which rounds, or a long, which wraps around. Neither leaves a trace. */
    private static String fromNumber(Number number, Decimals.@Nullable Size size) {
        if (size != null && Double.isFinite(number.doubleValue())) {
            if (number instanceof Long && size.precision() - size.scale() <= LONG_DIGITS) {
                return number.toString();
            }
            if (number instanceof Double fraction && Math.abs(fraction) < Math.pow(10, DOUBLE_DIGITS - size.scale())) {
                // Without an exponent, which money does not read.
                return BigDecimal.valueOf(fraction).toPlainString();
            }
        }
        throw new DataException("The converter may have lost digits of the number, as it can with"
                + " decimal.format=NUMERIC. Publish the records again with the source's decimal.handling.mode=string"
                + " or with schemas.enable=true");
    }

    private static String scaled(@Nullable Object base64, int scale) {
        byte[] unscaled = PlainJson.base64(base64);
        if (unscaled.length == 0) {
            throw PlainJson.mismatch("The string is empty");
        }
        return Decimals.text(new BigDecimal(new BigInteger(unscaled), scale));
    }
}
