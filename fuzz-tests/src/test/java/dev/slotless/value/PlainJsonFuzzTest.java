package dev.slotless.value;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.code_intelligence.jazzer.mutation.annotation.NotNull;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.slotless.value.ColumnCodec.Encoded;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.junit.jupiter.params.provider.ValueSource;

/** Values without a schema. The oracle is the source's codec, which must publish the same value again. */
class PlainJsonFuzzTest {
    private static final ObjectMapper CONVERTER = new ObjectMapper().enable(DeserializationFeature.USE_LONG_FOR_INTS);
    private static final PlainJson READER = new PlainJson(PlainJson.TimeUnit.COLUMN, PlainJson.DecimalFormat.BASE64);
    private static final List<PgType> TYPES = Stream.concat(
                    Stream.of(
                                    "int8",
                                    "float8",
                                    "numeric",
                                    "money",
                                    "date",
                                    "time",
                                    "timestamp",
                                    "timestamptz",
                                    "interval",
                                    "bytea",
                                    "varbit",
                                    "point",
                                    "hstore",
                                    "text")
                            .map(name -> Codecs.type(name, -1)),
                    Stream.of(
                            Codecs.type("numeric", Codecs.numeric(10, 2)),
                            new PgType.Array(Codecs.type("int8", -1), ',')))
            .toList();

    @ValueSource(
            strings = {
                "19782",
                "-9223372036854775807",
                "12.5",
                "1e999999999",
                "\"BNI=\"",
                "\"+12024-02-29T12:00:00Z\"",
                "[1,null]",
                "[[1]]",
                "{\"x\":1.5,\"y\":2.0}",
                "{\"scale\":2,\"value\":\"BNI=\"}",
                "{\"scale\":-999999999,\"value\":\"AQ==\"}",
                "\"{\\\"a\\\":null}\""
            })
    @FuzzTest
    void aValueIsReadAsItWasPublishedOrRefused(@NotNull String document) {
        Object json;
        try {
            json = CONVERTER.readValue(document, Object.class);
        } catch (IOException | NumberFormatException notForUs) {
            return;
        }
        if (json == null) {
            return;
        }
        for (PgType type : TYPES) {
            String text;
            try {
                text = READER.text(type, json);
            } catch (DataException refused) {
                continue;
            }
            Encoded again = ColumnCodec.of(type, true, DecimalMode.PRECISE).encode(text);
            if (again.exact() && !text.endsWith("infinity")) {
                assertSame(json, again.value());
            }
        }
    }

    private static void assertSame(Object json, Object value) {
        if (value instanceof Double number) {
            assertThat(number).isEqualTo(((Number) json).doubleValue());
        } else if (value instanceof Number number && json instanceof Number published) {
            assertThat(new BigDecimal(number.toString())).isEqualByComparingTo(published.toString());
        } else if (value instanceof BigDecimal decimal) {
            assertThat(decimal)
                    .isEqualByComparingTo(
                            json instanceof Map<?, ?> fields
                                    ? scaled(fields)
                                    : new BigDecimal(new BigInteger(decoded(json)), 2));
        } else if (value instanceof byte[] bytes) {
            // A bit string loses the zeros at its high end.
            assertThat(Arrays.copyOf(bytes, decoded(json).length)).isEqualTo(decoded(json));
        } else if (value instanceof Struct struct && json instanceof Map<?, ?> fields) {
            if (struct.schema().field("scale") == null) {
                assertSame(fields.get("x"), struct.get("x"));
                assertSame(fields.get("y"), struct.get("y"));
            } else {
                assertThat(new BigDecimal(new BigInteger(struct.getBytes("value")), struct.getInt32("scale")))
                        .isEqualByComparingTo(scaled(fields));
            }
        } else if (value instanceof List) {
            assertThat(value).isEqualTo(json);
        }
    }

    private static BigDecimal scaled(Map<?, ?> fields) {
        return new BigDecimal(
                new BigInteger(decoded(fields.get("value"))), Math.toIntExact((Long) fields.get("scale")));
    }

    private static byte[] decoded(Object base64) {
        return Base64.getDecoder().decode((String) base64);
    }
}
