package dev.slotless.bench;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one run of the benchmark is to do. */
record Plan(
        List<Measure> measures,
        Set<Contender> contenders,
        @Nullable Integer repeats,
        double scale,
        boolean profile) {
    int repeatsOr(int usual) {
        return repeats == null ? usual : repeats;
    }
}
