package dev.slotless.value;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.code_intelligence.jazzer.mutation.annotation.NotNull;
import dev.slotless.value.ColumnCodec.Encoded;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.params.provider.ValueSource;

/** The oracle writes arrays by the rules of PostgreSQL's output. */
class ArraysFuzzTest {
    private static final ColumnCodec TEXTS = array("text", ',');
    private static final List<ColumnCodec> OTHERS = List.of(array("numeric", ','), array("box", ';'));
    private static final Pattern NEEDS_QUOTES = Pattern.compile("\\A(?i:null|)\\z|[\\s{},\"\\\\]");

    private static ColumnCodec array(String element, char delimiter) {
        return ColumnCodec.of(new PgType.Array(Codecs.type(element, -1), delimiter), false, DecimalMode.PRECISE);
    }

    @ValueSource(
            strings = {
                "{}",
                "{1,NULL,\"NULL\",\"a \\\"b\\\\\"}",
                "{{1,2},{3,4}}",
                "[0:1]={7,8}",
                "{(1,1),(0,0);(2,2),(0,0)}",
                "[1:2147483647][1:2147483647]={{1}}",
                "{1e999999999}",
                "{,,}",
                "{a, b}",
                "{\"a\"\"b\"}",
                "{null}",
                "a|NULL||x y|null"
            })
    @FuzzTest
    void anExactArrayHasTheElementsOfItsText(@NotNull String text) {
        OTHERS.forEach(codec -> Codecs.encode(codec, text));
        Encoded encoded = Codecs.encode(TEXTS, text);
        if (encoded.exact()) {
            assertThat(unquoted(write((List<?>) encoded.value()))).isEqualTo(unquoted(text));
        }

        List<String> elements = Arrays.stream(text.split("\\|", -1))
                .map(part -> part.equals("~") ? null : part)
                .toList();
        Encoded expected = new Encoded(elements, true);
        assertThat(TEXTS.encode(write(elements))).isEqualTo(expected);
        assertThat(TEXTS.encode(PgText.of(TEXTS.schema(), elements))).isEqualTo(expected);
    }

    private static String write(List<?> elements) {
        return elements.stream().map(element -> write((String) element)).collect(joining(",", "{", "}"));
    }

    private static String write(String element) {
        if (element == null) {
            return "NULL";
        }
        return NEEDS_QUOTES.matcher(element).find() ? '"' + element.replaceAll("[\"\\\\]", "\\\\$0") + '"' : element;
    }

    private static String unquoted(String array) {
        return array.replace("\"", "").replace("\\", "");
    }
}
