package dev.slotless.it.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The limit of {@code docs/limits.md} that is Kafka's own, in the version that the workers run. */
class ConverterLimitsIT {
    @AutoClose
    private final JsonConverter converter = new JsonConverter();

    @Test
    void jsonConverterWritesAStringThatItRefusesToRead() {
        converter.configure(Map.of(), false);
        assertThat(lengthReadBack(20_000_000)).isEqualTo(20_000_000);

        assertThatThrownBy(() -> lengthReadBack(20_000_001))
                .hasMessageContaining("to Kafka Connect data failed")
                .rootCause()
                .hasMessageContainingAll("String value length", "exceeds the maximum allowed (20000000");
    }

    private int lengthReadBack(int length) {
        byte[] written = converter.fromConnectData("t", Schema.STRING_SCHEMA, "x".repeat(length));
        return ((String) converter.toConnectData("t", written).value()).length();
    }
}
