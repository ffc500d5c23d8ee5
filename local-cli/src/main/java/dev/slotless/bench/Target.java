package dev.slotless.bench;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** A median or a ratio, and the bounds that it is meant to keep. */
record Target(
        String label,
        Figure figure,
        Entry subject,
        @Nullable Entry yardstick,
        double least,
        double most) {
    /** With no bounds yet, so that it is only reported. */
    static Target ratio(String what, Figure figure, Entry subject, Entry yardstick) {
        String label = "%s, %s / %s".formatted(what, subject.contender(), yardstick.contender());
        return new Target(label, figure, subject, yardstick, 0, Double.POSITIVE_INFINITY);
    }

    static Target value(String label, Figure figure, Entry subject) {
        return new Target(label, figure, subject, null, 0, Double.POSITIVE_INFINITY);
    }

    Target atLeast(double bound) {
        return new Target(label, figure, subject, yardstick, bound, most);
    }

    Target atMost(double bound) {
        return new Target(label, figure, subject, yardstick, least, bound);
    }

    /** The label, the value, the bound and the verdict, unless a contender that it needs has not run. */
    Optional<List<String>> judge(Results results) {
        OptionalDouble found =
                yardstick == null ? results.median(subject, figure) : results.ratio(subject, yardstick, figure);
        if (found.isEmpty()) {
            return Optional.empty();
        }
        double value = found.getAsDouble();
        String bound = least > 0 ? "at least " + format(least) : Double.isFinite(most) ? "at most " + format(most) : "";
        String verdict = bound.isEmpty() ? "" : value >= least && value <= most ? "met" : "MISSED";
        return Optional.of(List.of(label, format(value), bound, verdict));
    }

    private String format(double value) {
        return yardstick == null ? figure.format(value) : String.format(Locale.ROOT, "%.2f×", value);
    }
}
