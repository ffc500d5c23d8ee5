package dev.slotless.source.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.code_intelligence.jazzer.mutation.annotation.NotNull;
import dev.slotless.source.catalog.Row;
import java.util.Arrays;
import org.apache.kafka.connect.errors.ConnectException;
import org.junit.jupiter.params.provider.ValueSource;

/** The oracle writes lines by the rules of COPY's text format. */
class CopyTextFuzzTest {
    private static final String CONTROLS = "\\\b\f\n\r\t\013";
    private static final String LETTERS = "\\bfnrtv";

    @ValueSource(
            strings = {
                "1\t\\N\ta\\tb\\\\N\n",
                "é|~||\\N|\r\n\013\b\f",
                "1\t2\n",
                "1\t2\t3\t4\n",
                "1\t2\t\\",
                "1\t2\t\\\n",
                "\\Nx\t2\t3\n"
            })
    @FuzzTest
    void aLineHasTheValuesThatWereWrittenOrIsRefused(@NotNull String text) {
        String[] values = Arrays.stream(text.split("\\|", -1))
                .map(part -> part.equals("~") ? null : part)
                .toArray(String[]::new);
        assertThat(CopyText.parse(write(values).getBytes(UTF_8), values.length)).isEqualTo(new Row(values));

        try {
            CopyText.parse(text.getBytes(UTF_8), 3);
        } catch (ConnectException refused) {
            assertThat(refused).hasMessageContaining("3 columns");
            return;
        }
        assertThat(text.replaceAll("(?s)\\\\.", "").replaceAll("[^\t\n]", "")).isEqualTo("\t\t\n");
    }

    private static String write(String[] values) {
        return Arrays.stream(values)
                .map(value -> value == null ? "\\N" : escaped(value))
                .collect(joining("\t", "", "\n"));
    }

    private static String escaped(String value) {
        String escaped = value;
        for (int i = 0; i < CONTROLS.length(); i++) {
            escaped = escaped.replace(CONTROLS.substring(i, i + 1), "\\" + LETTERS.charAt(i));
        }
        return escaped;
    }
}
