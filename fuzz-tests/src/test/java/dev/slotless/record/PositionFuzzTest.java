package dev.slotless.record;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.code_intelligence.jazzer.mutation.annotation.NotNull;
import org.junit.jupiter.params.provider.ValueSource;

class PositionFuzzTest {
    @ValueSource(
            strings = {
                "[\"9\",\"8\",\"0\",\"06\",\"1\"]",
                "[\"999999999999999999\",\"1\",\"2\",\"3\",\"999999999\"]",
                "[\"9223372036854775808\",\"1\",\"2\",\"3\",\"4\"]",
                "[\"1\",\"1\",\"2\",\"3\",\"4294967297\"]",
                "[null,\"123\"]"
            })
    @FuzzTest
    void aPositionHasTheNumbersOfItsText(@NotNull String text) {
        Position position;
        try {
            position = Position.parse(text);
        } catch (IllegalArgumentException refused) {
            assertThat(refused).hasMessageStartingWith("A position is");
            return;
        }
        assertThat(position).hasToString(text.replaceAll("\"0+(?=\\d)", "\""));
        assertThat(Position.parse(position.toString())).isEqualTo(position);
    }
}
