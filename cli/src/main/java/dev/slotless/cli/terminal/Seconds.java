package dev.slotless.cli.terminal;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a duration such as 90, 1.5s, 5m or 2h. */
public final class Seconds implements ITypeConverter<Duration> {
    private static final Pattern FORM = Pattern.compile("(\\d{1,6}(?:\\.\\d{1,3})?) ?(s|m|min|h|)");

    @Override
    public Duration convert(String text) {
        Matcher parts = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new TypeConversionException("'" + text + "' is no duration. Write it as 90, 90s, 5m or 2h");
        }
        int unit = switch (parts.group(2)) {
            case "h" -> 3600;
            case "m", "min" -> 60;
            default -> 1;
        };
        return Duration.ofMillis(Math.round(Double.parseDouble(parts.group(1)) * unit * 1000));
    }
}
