package dev.slotless.bench;

import static java.util.Objects.requireNonNull;

import dev.slotless.cli.terminal.Console;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.IntStream;

/** The samples of one measure. */
final class Results {
    private final Map<Entry, List<Sample>> samples = new LinkedHashMap<>();

    void add(Entry entry, Sample sample) {
        samples.computeIfAbsent(entry, unused -> new ArrayList<>()).add(sample);
    }

    boolean isEmpty() {
        return samples.isEmpty();
    }

    /** Empty if the entry has not run. */
    OptionalDouble median(Entry entry, Figure figure) {
        return samples.containsKey(entry)
                ? OptionalDouble.of(spread(entry, figure).median())
                : OptionalDouble.empty();
    }

    /** The machine's speed drifts, so where both ran in every round this is the median of the rounds' ratios. */
    OptionalDouble ratio(Entry subject, Entry yardstick, Figure figure) {
        if (!samples.containsKey(subject) || !samples.containsKey(yardstick)) {
            return OptionalDouble.empty();
        }
        List<Double> above = values(subject, figure);
        List<Double> below = values(yardstick, figure);
        return OptionalDouble.of(
                above.size() == below.size()
                        ? new Spread(IntStream.range(0, above.size())
                                        .mapToObj(i -> above.get(i) / below.get(i))
                                        .toList())
                                .median()
                        : new Spread(above).median() / new Spread(below).median());
    }

    private Spread spread(Entry entry, Figure figure) {
        return new Spread(values(entry, figure));
    }

    private List<Double> values(Entry entry, Figure figure) {
        return requireNonNull(samples.get(entry)).stream()
                .map(sample -> requireNonNull(sample.figures().get(figure)))
                .toList();
    }

    String table() {
        Set<Figure> figures = EnumSet.noneOf(Figure.class);
        samples.values().forEach(runs -> figures.addAll(runs.get(0).figures().keySet()));
        List<String> header = new ArrayList<>(List.of("Contender", "Size", "Runs"));
        figures.forEach(figure -> header.add(figure.heading));
        List<List<String>> rows = new ArrayList<>(List.of(header));
        samples.forEach((entry, runs) -> {
            List<String> row = new ArrayList<>(
                    List.of(entry.contender().toString(), runs.get(0).size(), Integer.toString(runs.size())));
            figures.forEach(figure -> row.add(spread(entry, figure).describe(figure)));
            rows.add(row);
        });
        return Console.table(rows);
    }
}
