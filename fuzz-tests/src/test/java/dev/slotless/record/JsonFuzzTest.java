package dev.slotless.record;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.code_intelligence.jazzer.mutation.annotation.NotNull;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.Comparator;
import org.junit.jupiter.params.provider.ValueSource;

/** Jackson's own tree is the oracle. */
class JsonFuzzTest {
    private static final ObjectMapper TREES = new ObjectMapper()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS, DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
    private static final Comparator<JsonNode> BY_VALUE =
            (a, b) -> a.isNumber() && b.isNumber() ? a.decimalValue().compareTo(b.decimalValue()) : a.equals(b) ? 0 : 1;

    @ValueSource(
            strings = {
                "{\"a\":[1,-2.5e3,true,null,\"\\u00e9\\n\"],\"b\":{}}",
                "1e999999999",
                "1e99999999999",
                "9223372036854775808",
                "[1] 2",
                "[[["
            })
    @FuzzTest
    void whatIsReadIsWrittenAsTheSameDocument(@NotNull String text) throws IOException {
        Object value;
        try {
            value = Json.read(text);
        } catch (IllegalArgumentException refused) {
            assertThat(refused).hasMessageStartingWith("Not valid JSON");
            return;
        }
        assertThat(TREES.readTree(Json.write(value)).equals(BY_VALUE, TREES.readTree(text)))
                .isTrue();
    }
}
