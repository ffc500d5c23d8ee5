package dev.slotless.bench;

import dev.slotless.cli.terminal.Console;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Prints each measure's results, and at the end all ratios together. */
final class ResultPrinter {
    private final Console console;
    private final List<List<String>> verdicts = new ArrayList<>();
    private final List<String> failures = new ArrayList<>();
    private final long start = System.nanoTime();

    ResultPrinter(Console console) {
        this.console = console;
    }

    void add(Measure measure, Results results) {
        if (results.isEmpty()) {
            return;
        }
        List<List<String>> judged = measure.lineup.targets().stream()
                .flatMap(target -> target.judge(results).stream())
                .toList();
        console.section(
                "Medians (lowest–highest) of " + measure,
                results.table() + (judged.isEmpty() ? "" : "\n" + Console.table(judged)));
        for (List<String> row : judged) {
            verdicts.add(
                    Stream.concat(Stream.of(measure.toString()), row.stream()).toList());
        }
    }

    void fail(Measure measure, String reason) {
        console.line("FAILED: " + reason);
        failures.add(measure + ": " + reason.lines().findFirst().orElse(""));
    }

    boolean hasFailures() {
        return !failures.isEmpty();
    }

    void summarize(double scale) {
        if (!verdicts.isEmpty()) {
            console.section("Summary", Console.table(verdicts));
        }
        if (hasFailures()) {
            console.section("Failed, and so incomplete", String.join("\n", failures));
        }
        if (scale < 1) {
            console.line("\nThe targets are meant for full sizes, and this run had --scale " + scale + ".");
        }
        console.line(String.format(Locale.ROOT, "%nTook %.1f minutes.", (System.nanoTime() - start) / 60e9));
    }
}
