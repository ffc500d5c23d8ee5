package dev.slotless.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Map;
import net.jqwik.api.Assume;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kafka's converter is the oracle, in the version that {@code -Dkafka.version} names. */
class DifferentialTest {
    @Property(seed = "1", tries = 1000)
    void bothWriteTheSameBytesAndReadTheSameValues(@ForAll long seed) {
        Samples samples = new Samples(seed);
        Pair pair = new Pair(samples.settings());
        for (int i = 0; i < 4; i++) {
            // Each schema comes twice, as equal instances.
            Schema schema = new Samples(seed + i % 2).schema(3);
            byte[] message = pair.write(schema, samples.value(schema, false));
            assertThat(pair.read(message)).isTrue();
        }
    }

    @Property(seed = "2", tries = 1000)
    void bothRefuseToWriteTheSameValues(@ForAll long seed) {
        Samples samples = new Samples(seed);
        Pair pair = new Pair(samples.settings());
        Schema schema = samples.schema(2);
        for (int i = 0; i < 4; i++) {
            Object value = samples.value(schema, true);
            pair.write(schema, value);
            pair.write(null, value);
        }
    }

    @Property(seed = "3", tries = 1000)
    void bothMakeTheSameOfSpoiltJson(@ForAll long seed) throws IOException {
        Samples samples = new Samples(seed);
        Pair pair = new Pair(samples.settings());
        Schema schema = samples.schema(2);
        byte[] message = pair.write(schema, samples.value(schema, false));
        for (int i = 0; i < 6; i++) {
            pair.read(samples.spoilt(message));
        }
    }

    @Property(seed = "4", tries = 200)
    void bothMakeTheSameOfAnOddPayloadUnderAKnownSchema(@ForAll long seed) throws IOException {
        Samples samples = new Samples(seed);
        Schema schema = samples.schema(1);
        Pair pair = new Pair(Map.of());
        String head = "{\"schema\":" + new String(SchemaJson.write(schema, ConverterSettings.DEFAULTS), UTF_8)
                + ",\"payload\":";
        for (String payload : Samples.oddJson()) {
            pair.read((head + payload + "}").getBytes(UTF_8));
        }
    }

    @Property(seed = "5", tries = 300)
    void bothReadBarePayloadsByAGivenSchema(@ForAll long seed) throws IOException {
        Assume.that(new JsonConverter(false).config().names().contains("schema.content"));
        Samples samples = new Samples(seed);
        Schema schema = samples.schema(2);
        Map<String, Object> settings = samples.settings();
        settings.put("schema.content", new String(SchemaJson.write(schema, ConverterSettings.DEFAULTS), UTF_8));
        Pair pair = new Pair(settings);
        byte[] payload = new Pair(Map.of("schemas.enable", false)).write(schema, samples.value(schema, false));

        assertThat(pair.read(payload)).isTrue();
        pair.read(samples.spoilt(payload));
        pair.read(new byte[0]);
    }

    @ParameterizedTest
    @ValueSource(ints = {999, 1000, 1001})
    void bothStopAtTheSameDepth(int depth) {
        String nested = "[".repeat(depth) + "]".repeat(depth);
        assertThat(new Pair(Map.of("schemas.enable", false)).read(nested.getBytes(UTF_8)))
                .isEqualTo(depth <= 1000);
        assertThat(new Pair(Map.of()).read(("{\"schema\":null,\"payload\":" + nested + "}").getBytes(UTF_8)))
                .isEqualTo(depth < 1000);
    }

    @Test
    void everySettingOfKafkasIsOursWithItsDefault() {
        Map<String, Object> kafkas = new JsonConverter(false).config().defaultValues();
        assertThat(new FastJsonConverter().config().defaultValues()).containsAllEntriesOf(kafkas);
    }
}
