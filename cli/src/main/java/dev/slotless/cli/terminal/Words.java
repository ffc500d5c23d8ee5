package dev.slotless.cli.terminal;

import java.util.List;
import java.util.Locale;

/** Numbers as people read them, whatever the locale. */
public final class Words {
    private static final List<String> UNITS = List.of("B", "kB", "MB", "GB", "TB");

    private Words() {}

    public static String number(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    /** For a noun whose plural ends in s. */
    public static String count(long count, String noun) {
        return number(count) + " " + noun + (count == 1 ? "" : "s");
    }

    public static String time(double seconds) {
        long whole = Math.round(seconds);
        if (seconds > 0 && seconds < 10) {
            return String.format(Locale.ROOT, "%.1f s", seconds);
        }
        if (whole < 120) {
            return whole + " s";
        }
        return whole < 7200
                ? whole / 60 + " min " + whole % 60 + " s"
                : whole / 3600 + " h " + whole / 60 % 60 + " min";
    }

    public static String bytes(long bytes) {
        double size = (double) bytes;
        int unit = 0;
        for (; size >= 1000 && unit < UNITS.size() - 1; unit++) {
            size /= 1000;
        }
        return String.format(Locale.ROOT, size < 10 && unit > 0 ? "%.1f %s" : "%.0f %s", size, UNITS.get(unit));
    }
}
