package dev.slotless.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.slotless.record.Json;
import dev.slotless.value.ColumnCodec.Encoded;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.errors.DataException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The limits of {@code docs/limits.md}. Without them, these inputs take minutes or more than this module's heap. */
class LimitsTest {
    private static final ColumnCodec NUMERIC = Codecs.of("numeric");

    @Test
    void theLargestNumericIsExactAndALongerOneIsNotRead() {
        String largest = "-" + "9".repeat(131_072) + "." + "9".repeat(16_383);
        assertThat(Codecs.roundTrip(NUMERIC, largest).map(largest::equals)).contains(true);

        for (String text : List.of("9".repeat(131_073), "9".repeat(20_000_000), "1e999999999", "1e-16384")) {
            assertThat(NUMERIC.encode(text).exact()).isFalse();
        }
    }

    @Test
    void aDecimalThatNoNumericHoldsIsRefused() {
        BigDecimal twentyMegabytes = new BigDecimal(BigInteger.ONE.shiftLeft(160_000_000));
        for (BigDecimal value :
                List.of(new BigDecimal("1e999999999"), new BigDecimal("1e-999999999"), twentyMegabytes)) {
            assertThatThrownBy(() -> PgText.of(Decimal.schema(value.scale()), value))
                    .isInstanceOf(DataException.class)
                    .hasMessageContaining("131072 digits before the point and 16383 after");
        }
    }

    @Test
    void aBitStringThatNoColumnHoldsIsRefused() {
        Schema schema = SchemaBuilder.bytes().name(Logical.BITS).parameter("length", "2000000000");
        assertThatThrownBy(() -> PgText.of(schema, new byte[1]))
                .isInstanceOf(DataException.class)
                .hasMessageContaining("at most 83886080 bits");
    }

    @Test
    void textWithMoreThanSixDimensionsIsNoArray() {
        ColumnCodec codec = ColumnCodec.of(new PgType.Array(Codecs.type("int4", -1), ','), true, DecimalMode.PRECISE);
        assertThat(codec.encode("{{{{{{1}}}}}}")).isEqualTo(new Encoded(List.of(1), false));
        assertThat(codec.encode("{{{{{{{1}}}}}}}")).isEqualTo(new Encoded(null, false));
        assertThat(codec.encode("{".repeat(1_000_000))).isEqualTo(new Encoded(null, false));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void arraysNestedMoreThanEightDeepAreRefused(boolean fromDebezium) {
        assertThat(nestedText(8, fromDebezium)).contains("x");
        for (int levels : List.of(9, 64)) {
            assertThatThrownBy(() -> nestedText(levels, fromDebezium))
                    .isInstanceOf(DataException.class)
                    .hasMessageContaining("nested at most 8 deep");
        }
    }

    private static String nestedText(int levels, boolean fromDebezium) {
        Schema schema = Schema.STRING_SCHEMA;
        Object value = "x";
        for (int level = 0; level < levels; level++) {
            schema = SchemaBuilder.array(schema).build();
            value = List.of(value);
        }
        return fromDebezium ? ColumnText.of(schema, value, "text[]") : PgText.of(schema, value);
    }

    @Test
    void jsonNestedMoreThanAThousandDeepIsRefused() {
        assertThat(Json.read("[".repeat(1_000) + "]".repeat(1_000))).isInstanceOf(List.class);
        for (int levels : List.of(1_001, 1_000_000)) {
            assertThatThrownBy(() -> Json.read("[".repeat(levels) + "]".repeat(levels)))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("nesting depth");
        }
    }
}
