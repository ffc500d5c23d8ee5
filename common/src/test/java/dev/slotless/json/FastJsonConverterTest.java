package dev.slotless.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.errors.DataException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the comparison with Kafka's converter, in {@code fuzz-tests}, cannot show. */
class FastJsonConverterTest {
    private static final Schema ROW = SchemaBuilder.struct()
            .field("id", Schema.INT32_SCHEMA)
            .field("photo", Schema.OPTIONAL_BYTES_SCHEMA)
            .build();

    private final FastJsonConverter converter = new FastJsonConverter();

    @ParameterizedTest
    @ValueSource(doubles = {Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY})
    void whatIsNotFiniteComesBack(double value) {
        Schema withDefault = SchemaBuilder.float32().defaultValue((float) value).build();

        assertThat(roundTrip(Schema.FLOAT64_SCHEMA, value).value()).isEqualTo(value);
        assertThat(roundTrip(withDefault, null)).isEqualTo(new SchemaAndValue(withDefault, (float) value));
        assertThat(read("{\"payload\":\"" + value + "\",\"schema\":{\"type\":\"double\"}}")
                        .value())
                .isEqualTo(value);
    }

    @Test
    void theSameBytesGiveTheSameSchemaInstanceAmongManyTables() {
        List<Schema> first = IntStream.range(0, 500)
                .mapToObj(i -> roundTrip(named("t" + i), "a").schema())
                .toList();

        for (int i = 0; i < 500; i++) {
            assertThat(roundTrip(named("t" + i), "b").schema())
                    .isSameAs(first.get(i))
                    .isEqualTo(named("t" + i));
        }
    }

    @ParameterizedTest
    @CsvSource({"10, 1, 10", "1000, 1000000, 16", "1000, 17000000, 1", "0, 1, 1"})
    void theCachesAreBoundedInEntriesAndBytes(int cacheSize, int schemaBytes, int kept) {
        ConverterSettings settings = ConverterSettings.of(Map.of("schemas.cache.size", cacheSize));
        MessageWriter writer = new MessageWriter(settings);
        MessageReader reader = new MessageReader(settings);

        for (int i = 0; i < kept + 3; i++) {
            assertThat(reader.read(writer.write(named(i + "x".repeat(schemaBytes)), "a"))
                            .value())
                    .isEqualTo("a");
        }

        assertThat(writer.schemasKnown()).isEqualTo(kept);
        assertThat(reader.schemasKnown()).isEqualTo(kept);
    }

    @Test
    void aSchemaInUseOutlastsThoseThatPassBy() {
        converter.configure(Map.of("schemas.cache.size", 3), false);
        Schema busy = roundTrip(named("busy"), "a").schema();

        for (int i = 0; i < 10; i++) {
            roundTrip(named("t" + i), "a");
            assertThat(roundTrip(named("busy"), "a").schema()).isSameAs(busy);
        }
    }

    @Test
    void threadsMayShareIt() {
        converter.configure(Map.of("schemas.cache.size", 5), false);

        IntStream.range(0, 20_000)
                .parallel()
                .forEach(i -> assertThat(roundTrip(named("t" + i % 7), "v" + i))
                        .isEqualTo(new SchemaAndValue(named("t" + i % 7), "v" + i)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"id":1,"photo":"secret!"}   | Field "photo": A string that stands for bytes is not valid base64
            {"photo":"secret=="}         | Field "id": A required INT32 is null or missing
            {"id":secret}                | not valid JSON at line 1
            ["secret"]                   | must be an object
            """)
    void anErrorNamesThePlaceAndNoValue(String payload, String error) throws IOException {
        String schema = new String(SchemaJson.write(ROW, ConverterSettings.DEFAULTS), UTF_8);

        assertThatThrownBy(() -> read("{\"schema\":" + schema + ",\"payload\":" + payload + "}"))
                .isInstanceOf(DataException.class)
                .hasMessageContaining(error)
                .hasMessageNotContaining("secret")
                .hasNoCause();
    }

    private static Schema named(String name) {
        return SchemaBuilder.string().name(name).build();
    }

    private SchemaAndValue roundTrip(Schema schema, Object value) {
        return converter.toConnectData("t", converter.fromConnectData("t", schema, value));
    }

    private SchemaAndValue read(String message) {
        return converter.toConnectData("t", message.getBytes(UTF_8));
    }
}
