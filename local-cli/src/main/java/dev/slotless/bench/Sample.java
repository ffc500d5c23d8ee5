package dev.slotless.bench;

import static java.util.stream.Collectors.joining;

import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;

/** The figures of one run, and what it carried, such as "500,000 changes". */
record Sample(String size, Map<Figure, Double> figures) {
    static String count(long number, String things) {
        return String.format(Locale.ROOT, "%,d %s", number, things);
    }

    /** The figures that are not a process's share. */
    String brief() {
        return new EnumMap<>(figures)
                .entrySet().stream()
                        .filter(each -> each.getKey().compareTo(Figure.WORKER) < 0)
                        .map(each -> each.getKey().heading + " " + each.getKey().format(each.getValue()))
                        .collect(joining(", "));
    }
}
