package dev.slotless.value;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.code_intelligence.jazzer.mutation.annotation.NotNull;
import java.math.BigDecimal;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.params.provider.ValueSource;

class NumbersFuzzTest {
    private static final List<ColumnCodec> DECIMALS = List.of(
            Codecs.of("int2"),
            Codecs.of("int4"),
            Codecs.of("int8"),
            Codecs.of("numeric"),
            Codecs.of("numeric", Codecs.numeric(10, 2)));
    private static final ColumnCodec MONEY = Codecs.of("money");
    private static final ColumnCodec REAL = Codecs.of("float4");
    private static final ColumnCodec DOUBLE = Codecs.of("float8");
    private static final ColumnCodec NUMERIC = Codecs.of("numeric");
    private static final Pattern PLAIN = Pattern.compile("-?\\d+(\\.\\d+)?");

    @ValueSource(
            strings = {
                "0",
                "-32768",
                "9223372036854775807",
                "12345.67",
                "-$1,234.56",
                "1.5e-45",
                "-0",
                "NaN",
                "-Infinity",
                "1e999999999",
                "1e-999999999",
                "1e16383"
            })
    @FuzzTest
    void anExactNumberComesBackAsItWas(@NotNull String text) {
        for (ColumnCodec codec : DECIMALS) {
            Codecs.roundTrip(codec, text)
                    .ifPresent(back -> assertThat(new BigDecimal(back)).isEqualByComparingTo(text));
        }
        Codecs.roundTrip(MONEY, text)
                .ifPresent(back -> assertThat(new BigDecimal(back)).isEqualTo(text.replaceAll("[$,]", "")));
        Codecs.roundTrip(REAL, text)
                .ifPresent(back -> assertThat(Float.valueOf(back)).isFinite().isEqualTo(Float.valueOf(text)));
        Codecs.roundTrip(DOUBLE, text)
                .ifPresent(back -> assertThat(Double.valueOf(back)).isFinite().isEqualTo(Double.valueOf(text)));
        if (PLAIN.matcher(text).matches()) {
            assertThat(Codecs.roundTrip(NUMERIC, text)).contains(new BigDecimal(text).toPlainString());
        }
    }
}
