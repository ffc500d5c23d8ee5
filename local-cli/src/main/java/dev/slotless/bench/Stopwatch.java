package dev.slotless.bench;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.Map;

/** The time and the servers' CPU since it was made. */
final class Stopwatch {
    private final Testbed testbed;
    private final long start = System.nanoTime();
    private final Map<Figure, Double> before;

    Stopwatch(Testbed testbed) {
        this.testbed = testbed;
        before = testbed.cpu();
    }

    double seconds() {
        return (System.nanoTime() - start) / 1e9;
    }

    /** The rate, and the microseconds of CPU for each. */
    Sample carried(int count, String things) {
        double seconds = seconds();
        Map<Figure, Double> figures = cpu(Figure.CPU_PER_CHANGE, 1e6 / count);
        figures.put(Figure.RATE, count / seconds);
        return new Sample(Sample.count(count, things), figures);
    }

    /** Percent of a core, in a map that can be added to. */
    Map<Figure, Double> load() {
        return cpu(Figure.CPU_PERCENT, 100 / seconds());
    }

    private Map<Figure, Double> cpu(Figure total, double factor) {
        Map<Figure, Double> figures = new EnumMap<>(Figure.class);
        testbed.cpu().forEach((server, now) -> {
            double used = (now - requireNonNull(before.get(server))) * factor;
            figures.put(server, used);
            figures.merge(total, used, Double::sum);
        });
        return figures;
    }
}
