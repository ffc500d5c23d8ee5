package dev.slotless.value;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.code_intelligence.jazzer.mutation.annotation.NotNull;
import dev.slotless.record.Json;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.provider.ValueSource;

/** Bit strings, bytea, booleans, points and hstore. */
class OtherTypesFuzzTest {
    private static final List<ColumnCodec> BITS =
            List.of(Codecs.of("bit", 1), Codecs.of("bit", 11), Codecs.of("varbit"));
    private static final ColumnCodec BYTEA = Codecs.of("bytea");
    private static final ColumnCodec BOOLEAN = Codecs.of("bool");
    private static final ColumnCodec POINT = Codecs.of("point");
    private static final ColumnCodec HSTORE = Codecs.of("hstore");

    @ValueSource(
            strings = {
                "1",
                "00101001010",
                "\\x00ff",
                "t",
                "false",
                "(1.5,-2e300)",
                "(NaN,0)",
                "\"a\"=>NULL, \"b\\\"\"=>\"\\\\\""
            })
    @FuzzTest
    void anExactValueComesBackAsItWas(@NotNull String text) {
        BITS.forEach(codec ->
                Codecs.roundTrip(codec, text).ifPresent(back -> assertThat(back).isEqualTo(text)));
        Codecs.roundTrip(BYTEA, text).ifPresent(back -> assertThat(back).isEqualToIgnoringCase(text));
        Codecs.roundTrip(BOOLEAN, text)
                .ifPresent(back -> assertThat(text).matches(back.equals("1") ? "t(rue)?" : "f(alse)?"));
        Codecs.roundTrip(POINT, text)
                .ifPresent(back -> assertThat(coordinates(back)).isEqualTo(coordinates(text)));

        assertThat(Json.read((String) Codecs.encode(HSTORE, text).value())).isInstanceOf(Map.class);
        String quoted = '"' + text.replaceAll("[\"\\\\]", "\\\\$0") + '"';
        assertThat(Json.read((String) HSTORE.encode(quoted + "=>" + quoted).value()))
                .isEqualTo(Map.of(text, text));
    }

    private static List<Double> coordinates(String point) {
        return Arrays.stream(point.substring(1, point.length() - 1).split(",", -1))
                .map(Double::valueOf)
                .toList();
    }
}
