package dev.slotless.bench;

import dev.slotless.cli.Slotless;
import dev.slotless.cli.terminal.CommandFailedException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** How long {@code slotless verify} takes on equal tables, from the start of its JVM and with a small heap. */
final class Verification implements Experiment {
    private static final String HEAP = "-Xmx32m";

    private final Testbed testbed;
    private final Origin origin;
    private final TableCopy copy;
    private final Connectors connectors;
    private List<String> command = List.of();

    Verification(Testbed testbed) {
        this.testbed = testbed;
        origin = new Origin(testbed, Shape.employees());
        copy = origin.newCopy(testbed, Contender.SLOTLESS);
        connectors = new Connectors(testbed, origin.topics(Contender.SLOTLESS));
    }

    @Override
    public Sample run(Contender contender, int rows, Profiler profiler) {
        if (command.isEmpty()) {
            command = prepare(rows);
        }
        Stopwatch stopwatch = new Stopwatch(testbed);
        if (contender == Contender.SLOTLESS) {
            verify();
        } else {
            origin.database.execute("SELECT count(*), sum(hashtextextended(t::text, 0)) FROM employees t");
        }
        return new Sample(Sample.count(rows, "rows"), Map.of(Figure.SECONDS, stopwatch.seconds()));
    }

    private List<String> prepare(int rows) {
        for (ScratchDatabase database : List.of(origin.database, copy.destination)) {
            // One core for each database, as if the two had machines of their own.
            String serial = "SET max_parallel_workers_per_gather = 0";
            database.execute(
                    origin.shape.insert("employees", 1, rows),
                    "VACUUM ANALYZE",
                    "CHECKPOINT",
                    serial,
                    "ALTER DATABASE " + database.name + " " + serial);
        }
        Map<String, String> source = ConnectorConfigs.source(Contender.SLOTLESS, Tuning.DEFAULTS, origin.database);
        source.put("snapshot.mode", "no_data");
        return List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                HEAP,
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                Slotless.class.getName(),
                "verify",
                "--connect=" + testbed.worker().client().address(),
                "--source=" + connectors.add("source", source),
                "--sink="
                        + connectors.addSink(ConnectorConfigs.sink(
                                Contender.SLOTLESS,
                                Tuning.DEFAULTS,
                                copy.destination,
                                origin.topics(Contender.SLOTLESS))));
    }

    private void verify() {
        try {
            Programs.run(command, "verify did not find the tables equal");
        } catch (IOException e) {
            throw new CommandFailedException("Could not run verify: " + e.getMessage());
        }
    }

    @Override
    public void close() {
        try (origin;
                copy) {
            connectors.close();
        }
    }
}
