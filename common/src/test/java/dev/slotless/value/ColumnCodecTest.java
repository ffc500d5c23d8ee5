package dev.slotless.value;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.value.ColumnCodec.Encoded;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.connect.data.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColumnCodecTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            oid         | -1 | 4294967295                      | 4294967295
            money       | -1 | -$1,234.56                      | -1234.56
            date        | -1 | 0001-12-31 BC                   | -719163
            date        | -1 | infinity                        | 2146033979
            time        | -1 | 24:00:00                        | 86400000000
            time        |  3 | 00:00:01.5                      | 1500
            timetz      | -1 | 01:02:03.4+00                   | 01:02:03.4Z
            timestamp   | -1 | 1969-12-31 23:59:59.999999      | -1
            timestamp   |  3 | 1969-12-31 23:59:59.999         | -1
            timestamp   |  0 | -infinity                       | -9223372036854775808
            timestamptz | -1 | 0001-01-01 00:00:00+00 BC       | 0000-01-01T00:00:00.000000Z
            timestamptz | -1 | 1900-01-01 00:00:00+05:21:10    | 1899-12-31T18:38:50.000000Z
            timestamptz | -1 | 294276-12-31 23:59:59.999999+00 | +294276-12-31T23:59:59.999999Z
            interval    | -1 | -00:00:00.5                     | -500000
            interval    | -1 | 2562047788:00:54.775807         | 9223372036854775807
            """)
    void holdsExactly(String type, int typmod, String text, String value) {
        Encoded encoded = codec(builtIn(type, typmod)).encode(text);

        assertThat(encoded.value()).hasToString(value);
        assertThat(encoded.exact()).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            float4    | -1 | NaN                            | NaN
            float8    | -1 | -0                             | -0.0
            numeric   | -1 | Infinity                       | null
            timetz    | -1 | 23:00:00-02                    | 01:00:00Z
            timetz    | -1 | 24:00:00+00                    | 00:00:00Z
            timestamp | -1 | 294276-12-31 23:59:59.999999   | 9223372036854775806
            timestamp |  3 | 1970-01-01 00:00:00.0015       | 1
            interval  | -1 | 1 day                          | 86400000000
            interval  | -1 | -1 years -1 mons +1 day -01:00:00 | -34104600000000
            interval  | -1 | -178000000 years               | -9223372036854775808
            interval  | -1 | infinity                       | 9223372036854775807
            varbit    |  1 | ''                             | false
            date      | -1 | 2024-02-29 12:00:00            | null
            int2      | -1 | 70000                          | null
            """)
    void givesTheNearestValue(String type, int typmod, String text, String value) {
        Encoded encoded = codec(builtIn(type, typmod)).encode(text);

        assertThat(String.valueOf(encoded.value())).isEqualTo(value);
        assertThat(encoded.exact()).isFalse();
    }

    @Test
    void aRequiredFieldGetsZeroInPlaceOfNull() {
        assertThat(ColumnCodec.of(numeric(10, 2), false, DecimalMode.PRECISE).encode("NaN"))
                .isEqualTo(new Encoded(new BigDecimal("0.00"), false));
    }

    @Test
    void aNumberFromBeforeARetypeIsRoundedToTheScale() {
        assertThat(codec(numeric(10, 2)).encode("1.005")).isEqualTo(new Encoded(new BigDecimal("1.01"), false));
        assertThat(codec(numeric(10, 2)).encode("1e999999999")).isEqualTo(new Encoded(null, false));
    }

    @ParameterizedTest
    @CsvSource({"10, 2, 10, 2", "2, -3, 5, 0", "2, 5, 5, 5", "1000, -1000, 2000, 0"})
    void aDecimalSchemaIsOneThatAvroAccepts(int precision, int scale, String schemaPrecision, String schemaScale) {
        assertThat(codec(numeric(precision, scale)).schema().parameters())
                .containsEntry("connect.decimal.precision", schemaPrecision)
                .containsEntry("scale", schemaScale);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            DOUBLE | numeric | 1.50      | FLOAT64 | 1.5               | false
            DOUBLE | numeric | NaN       | FLOAT64 | NaN               | false
            DOUBLE | money   | $1,234.50 | FLOAT64 | 1234.5            | false
            STRING | numeric | 1.50      | STRING  | 1.50              | true
            STRING | numeric | -Infinity | STRING  | NEGATIVE_INFINITY | false
            STRING | money   | -$1.25    | STRING  | -1.25             | true
            """)
    void followsTheDecimalMode(
            DecimalMode mode, String type, String text, Schema.Type schemaType, String value, boolean exact) {
        ColumnCodec codec = ColumnCodec.of(builtIn(type, -1), true, mode);

        assertThat(codec.schema().type()).isEqualTo(schemaType);
        assertThat(codec.encode(text).value()).hasToString(value);
        assertThat(codec.encode(text).exact()).isEqualTo(exact);
    }

    @Test
    void anArrayTellsNullFromTheWordAndUndoesQuoting() {
        assertThat(codec(new PgType.Array(builtIn("text", -1), ',')).encode("{NULL,\"NULL\",\"\",\"{a,\\\"\\\\}\"}"))
                .isEqualTo(new Encoded(Arrays.asList(null, "NULL", "", "{a,\"\\}"), true));
    }

    @Test
    void anArrayOfAnotherShapeIsFlattened() {
        ColumnCodec integers = codec(new PgType.Array(builtIn("int4", -1), ','));

        assertThat(integers.encode("{{1,2},{3,4}}")).isEqualTo(new Encoded(List.of(1, 2, 3, 4), false));
        assertThat(integers.encode("[0:1]={7,8}")).isEqualTo(new Encoded(List.of(7, 8), false));
    }

    @Test
    void anArrayIsSplitAtItsOwnDelimiter() {
        assertThat(codec(new PgType.Array(builtIn("box", -1), ';')).encode("{(1,1),(0,0);(2,2),(1,1)}"))
                .isEqualTo(new Encoded(List.of("(1,1),(0,0)", "(2,2),(1,1)"), false));
    }

    @Test
    void anHstoreIsAJsonObject() {
        assertThat(codec(new PgType.Named("hstore", false, -1)).encode("\"a\"=>NULL, \"b\\\"\"=>\"x\ny\""))
                .isEqualTo(new Encoded("{\"a\":null,\"b\\\"\":\"x\\ny\"}", false));
    }

    @Test
    void aUserTypeWithABuiltInNameIsAString() {
        assertThat(codec(new PgType.Named("date", false, -1)).schema()).isEqualTo(Schema.OPTIONAL_STRING_SCHEMA);
    }

    private static ColumnCodec codec(PgType type) {
        return ColumnCodec.of(type, true, DecimalMode.PRECISE);
    }

    private static PgType builtIn(String name, int typmod) {
        return new PgType.Named(name, true, typmod);
    }

    private static PgType numeric(int precision, int scale) {
        return builtIn("numeric", ((precision << 16) | (scale & 0x7ff)) + 4);
    }
}
