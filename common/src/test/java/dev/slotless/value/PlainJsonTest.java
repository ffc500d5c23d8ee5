package dev.slotless.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.slotless.value.PlainJson.DecimalFormat;
import dev.slotless.value.PlainJson.TimeUnit;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.apache.kafka.connect.errors.DataException;
import org.junit.jupiter.api.Test;

class PlainJsonTest {
    private static final PlainJson UNTOLD = new PlainJson(TimeUnit.UNKNOWN, DecimalFormat.UNKNOWN);
    private static final PlainJson SAME_TYPES = new PlainJson(TimeUnit.COLUMN, DecimalFormat.BASE64);

    @Test
    void aTimeIsReadOnlyInADeclaredUnit() {
        assertRefused(UNTOLD, type("timestamp", 3), 1500L, "schemaless.time.unit");
        assertRefused(UNTOLD, type("time", -1), 1500L, "schemaless.time.unit");
        assertThat(SAME_TYPES.text(type("time", 3), 1500L)).isEqualTo("00:00:01.500000");
        assertThat(SAME_TYPES.text(type("time", -1), 1500L)).isEqualTo("00:00:00.001500");
        assertThat(new PlainJson(TimeUnit.MILLISECONDS, DecimalFormat.UNKNOWN).text(type("timestamp", -1), 1500L))
                .isEqualTo("1970-01-01 00:00:01.500000");
        assertThat(new PlainJson(TimeUnit.MICROSECONDS, DecimalFormat.UNKNOWN).text(type("timestamp", 3), 2000L))
                .isEqualTo("1970-01-01 00:00:00.002000");
    }

    @Test
    void aStringThatMayBeBase64IsReadOnlyInADeclaredFormat() {
        assertRefused(UNTOLD, numeric(10, 2), "EtaH", "decimal.handling.mode=string");
        assertRefused(UNTOLD, numeric(10, 0), "1234", "schemaless.decimal.format");
        assertThat(UNTOLD.text(numeric(10, 2), "1.50")).isEqualTo("1.50");
        assertThat(new PlainJson(TimeUnit.UNKNOWN, DecimalFormat.DIGITS).text(numeric(10, 0), "1234"))
                .isEqualTo("1234");
        assertThat(SAME_TYPES.text(numeric(10, 0), "1234")).isEqualTo("-2658824");
        assertThat(SAME_TYPES.text(numeric(10, 2), "EtaH")).isEqualTo("12345.67");
        assertRefused(SAME_TYPES, type("numeric", -1), "EtaH", "holds no scale");
    }

    @Test
    void aNumberThatMayHaveLostDigitsIsRefused() {
        assertRefused(UNTOLD, numeric(20, 2), 1e13, "decimal.format=NUMERIC");
        assertRefused(UNTOLD, numeric(30, 20), 0.1, "decimal.format=NUMERIC");
        assertRefused(UNTOLD, numeric(19, 0), 1L, "decimal.format=NUMERIC");
        assertRefused(UNTOLD, type("numeric", -1), 1.5, "decimal.format=NUMERIC");
        assertThat(UNTOLD.text(numeric(18, 0), 999_999_999_999_999_999L)).isEqualTo("999999999999999999");
    }

    @Test
    void aLargeAmountOfMoneyHasNoExponent() {
        assertThat(UNTOLD.text(type("money", -1), -30933173.79)).isEqualTo("-30933173.79");
    }

    @Property(seed = "1", tries = 2000)
    void aDecimalOfFifteenDigitsComesBackFromItsDouble(
            @ForAll @LongRange(min = -999_999_999_999_999L, max = 999_999_999_999_999L) long unscaled,
            @ForAll @IntRange(min = 1, max = 30) int scale) {
        BigDecimal decimal = BigDecimal.valueOf(unscaled, scale);

        String text = UNTOLD.text(numeric(40, scale), Double.valueOf(decimal.toString()));

        assertThat(new BigDecimal(text).setScale(scale, RoundingMode.HALF_UP)).isEqualTo(decimal);
    }

    @Test
    void aValueOfAnotherTypeIsRefused() {
        for (Map.Entry<String, Object> wrong : List.<Map.Entry<String, Object>>of(
                Map.entry("text", 19782L),
                Map.entry("timestamptz", 1709210096123456L),
                Map.entry("date", 1709210096123456L),
                Map.entry("int4", 1.5),
                Map.entry("bytea", "private value"),
                Map.entry("point", Map.of("x", 1.0)),
                Map.entry("numeric", Map.of("scale", 1L << 32, "value", "AQ==")))) {
            assertRefused(SAME_TYPES, type(wrong.getKey(), -1), wrong.getValue(), "the type that it has in the source");
        }
    }

    @Test
    void anArraysElementsAreReadByTheirType() {
        assertThat(UNTOLD.text(new PgType.Array(type("date", -1), ','), Arrays.asList(19782L, null)))
                .isEqualTo("{\"2024-02-29\",NULL}");
    }

    private static void assertRefused(PlainJson reader, PgType type, Object json, String message) {
        assertThatThrownBy(() -> reader.text(type, json))
                .isInstanceOf(DataException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("private value");
    }

    private static PgType numeric(int precision, int scale) {
        return type("numeric", (precision << 16 | scale) + 4);
    }

    private static PgType type(String name, int typmod) {
        return new PgType.Named(name, true, typmod);
    }
}
