package dev.slotless.value;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.code_intelligence.jazzer.mutation.annotation.NotNull;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.params.provider.ValueSource;

/** The oracle reads the fields with regular expressions, and adds them up in numbers that cannot overflow. */
class TimesFuzzTest {
    private static final List<ColumnCodec> CODECS = List.of(
            Codecs.of("date"),
            Codecs.of("time"),
            Codecs.of("time", 3),
            Codecs.of("timetz"),
            Codecs.of("timestamp"),
            Codecs.of("timestamp", 3),
            Codecs.of("timestamptz"),
            Codecs.of("interval"));
    private static final Pattern FIELDS = Pattern.compile("(?:(?<year>[+-]?\\d+)-(?<month>\\d+)-(?<day>\\d+)[ T]??)?"
            + "(?:(?<sign>[+-]?)(?<clock>\\d+:\\d+:\\d+(?:\\.\\d*)?))?"
            + "(?:Z|(?<east>[+-])(?<zone>\\d+(?::\\d+){0,2}))?(?<bc> BC)?");

    @ValueSource(
            strings = {
                "2024-02-29",
                "0044-03-15 BC",
                "24:00:00",
                "12:34:56.789+00",
                "12:34:56-05:30:15",
                "2024-02-29 12:34:56.123456",
                "294276-12-31 23:59:59.999999+00",
                "4714-11-24 00:00:00+05:53:28 BC",
                "-infinity",
                "-1 years -2 mons +3 days 04:05:06.7",
                "-2562047788:00:54.775807",
                "00:307445734562:00",
                "00:00:18446744073710",
                "2024-01-01 00:00:00+5124095577"
            })
    @FuzzTest
    void anExactTimeComesBackAsTheSameMoment(@NotNull String text) {
        for (ColumnCodec codec : CODECS) {
            Codecs.roundTrip(codec, text)
                    .filter(back -> !back.equals(text))
                    .ifPresent(back -> assertThat(seconds(back)).as(back).isEqualByComparingTo(seconds(text)));
        }
    }

    private static BigDecimal seconds(String text) {
        Matcher fields = FIELDS.matcher(text);
        assertThat(fields.matches()).as("%s is a date or a time", text).isTrue();
        BigDecimal seconds = clock(fields.group("sign"), fields.group("clock"))
                .subtract(clock(fields.group("east"), fields.group("zone")));
        if (fields.group("year") == null) {
            return seconds;
        }
        int year = Integer.parseInt(fields.group("year"));
        LocalDate date = LocalDate.of(
                fields.group("bc") == null ? year : 1 - year,
                Integer.parseInt(fields.group("month")),
                Integer.parseInt(fields.group("day")));
        return seconds.add(BigDecimal.valueOf(date.toEpochDay() * 86_400));
    }

    private static BigDecimal clock(String sign, String clock) {
        BigDecimal seconds = BigDecimal.ZERO;
        String[] parts = clock == null ? new String[0] : clock.split(":", -1);
        for (int i = 0, unit = 3600; i < parts.length; i++, unit /= 60) {
            seconds = seconds.add(new BigDecimal(parts[i]).multiply(BigDecimal.valueOf(unit)));
        }
        return "-".equals(sign) ? seconds.negate() : seconds;
    }
}
