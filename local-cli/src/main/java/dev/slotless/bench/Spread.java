package dev.slotless.bench;

import java.util.List;

/** Some values, in ascending order. */
record Spread(List<Double> values) {
    Spread {
        values = values.stream().sorted().toList();
    }

    double median() {
        return (values.get((values.size() - 1) / 2) + values.get(values.size() / 2)) / 2;
    }

    /** The least value that so many percent of the values do not exceed. */
    double percentile(int percent) {
        return values.get((int) Math.max(0, ((long) values.size() * percent + 99) / 100 - 1));
    }

    String describe(Figure figure) {
        String median = figure.format(median());
        return values.size() == 1 || !figure.showsSpread
                ? median
                : "%s (%s–%s)".formatted(median, figure.format(percentile(0)), figure.format(percentile(100)));
    }
}
