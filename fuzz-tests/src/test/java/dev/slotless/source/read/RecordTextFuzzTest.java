package dev.slotless.source.read;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.code_intelligence.jazzer.mutation.annotation.NotNull;
import java.util.Arrays;
import org.junit.jupiter.params.provider.ValueSource;

/** The oracle writes rows by the rules of {@code record_out}. */
class RecordTextFuzzTest {
    @ValueSource(
            strings = {
                "(1,,\"a\"\"b\\\\,\")",
                "é|~||\\|\"|a b|\r\n|(,)",
                "~",
                "(1,2)",
                "(1,2,3,4)",
                "(1,2,\"\\)",
                "(1,2,\")",
                "(\"a\"x,2,3)"
            })
    @FuzzTest
    void aRowHasTheValuesThatWereWrittenOrIsRefused(@NotNull String text) {
        String[] values = Arrays.stream(text.split("\\|", -1))
                .map(part -> part.equals("~") ? null : part)
                .toArray(String[]::new);
        String written = Arrays.stream(values).map(RecordTextFuzzTest::field).collect(joining(",", "(", ")"));
        assertThat(RecordText.parse(written, values.length)).isEqualTo(values);

        try {
            RecordText.parse(text, 3);
        } catch (IllegalArgumentException refused) {
            assertThat(refused).hasMessage("Not the text of a row with these columns");
            return;
        }
        String field = "(\"([^\"\\\\]|\"\"|\\\\.)*+\"|(?!\")[^,]*)";
        assertThat(text).matches("(?s)\\(" + field + "," + field + "," + field + "\\)");
    }

    private static String field(String value) {
        if (value == null) {
            return "";
        }
        return value.matches("[^\"\\\\(),\\s]+") ? value : '"' + value.replaceAll("[\"\\\\]", "$0$0") + '"';
    }
}
