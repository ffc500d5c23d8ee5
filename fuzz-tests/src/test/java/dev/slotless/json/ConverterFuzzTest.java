package dev.slotless.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.code_intelligence.jazzer.mutation.annotation.NotNull;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.provider.MethodSource;

/** Kafka's converter is the oracle. */
class ConverterFuzzTest {
    private static final String SCHEMA = """
            {"type":"struct","fields":[{"type":"int16","field":"i"},{"type":"double","optional":true,"field":"f"},\
            {"type":"string","default":"x","field":"s"},{"type":"array","items":{"type":"bytes"},"optional":true,"field":"a"},\
            {"type":"map","keys":{"type":"int32","name":"org.apache.kafka.connect.data.Date"},"values":{"type":"bytes",\
            "name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},"optional":true,"field":"m"}]}""";
    private static final String PAYLOAD =
            "{\"i\":1,\"f\":2.5e3,\"s\":null,\"a\":[\"AQ==\"],\"m\":[[1,\"AQI=\"],[2,1.50]]}";
    private static final byte[] HEAD = ("{\"schema\":" + SCHEMA + ",\"payload\":").getBytes(UTF_8);

    private static final Pair ENVELOPES = new Pair(Map.of("schemas.cache.size", 8));
    private static final Pair PLAIN = new Pair(Map.of("schemas.enable", false));

    static List<byte[]> inputs() {
        return List.of(
                        PAYLOAD + "}",
                        "{\"schema\":" + SCHEMA + ",\"payload\":" + PAYLOAD + "}",
                        "{\"payload\":\"NaN\",\"schema\":{\"type\":\"float\"}}",
                        "{\"i\":1e999999999}}",
                        "[[[",
                        "")
                .stream()
                .map(text -> text.getBytes(UTF_8))
                .toList();
    }

    @MethodSource("inputs")
    @FuzzTest
    void bothReadTheSameOrBothRefuse(byte @NotNull [] input) {
        ENVELOPES.read(input);
        ENVELOPES.read(ByteBuffer.allocate(HEAD.length + input.length)
                .put(HEAD)
                .put(input)
                .array());
        PLAIN.read(input);
    }
}
