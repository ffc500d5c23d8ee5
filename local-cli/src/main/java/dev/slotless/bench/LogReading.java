package dev.slotless.bench;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** How fast a backlog of one-row transactions comes out of the event log. It needs no Kafka. */
final class LogReading implements Experiment {
    private static final int ROWS = 10_000;

    private record Filled(Origin origin, LogReader reader) {}

    private final Testbed testbed;
    private final Map<List<Object>, Filled> logs = new HashMap<>();

    LogReading(Testbed testbed) {
        this.testbed = testbed;
    }

    @Override
    public Sample run(Contender contender, int transactions, Profiler profiler) {
        Filled log = logs.computeIfAbsent(List.of(contender, transactions), unused -> fill(contender, transactions));
        // The rollback forgets the windows, so that the next run has to find them again.
        log.origin().database.execute("BEGIN");
        long start = System.nanoTime();
        log.reader().read(transactions);
        double seconds = (System.nanoTime() - start) / 1e9;
        log.origin().database.execute("ROLLBACK");
        return new Sample(
                Sample.count(transactions, "transactions"),
                Map.of(Figure.RATE, transactions / seconds, Figure.SECONDS, seconds));
    }

    private Filled fill(Contender contender, int transactions) {
        Origin origin = new Origin(testbed, Shape.employees()).filled(ROWS);
        new Triggers(testbed, contender, origin.database).install();
        LogReader reader = new LogReader(contender, origin.database);
        origin.database.execute(
                "SET synchronous_commit = off",
                "DO $$ BEGIN FOR i IN 1..%d LOOP UPDATE employees SET %s WHERE id = 1 + i %% %d; COMMIT; END LOOP; END $$"
                        .formatted(transactions, origin.shape.update(), ROWS),
                "RESET ALL",
                // Or the server would do these in the middle of a run.
                "VACUUM ANALYZE",
                "CHECKPOINT");
        return new Filled(origin, reader);
    }

    @Override
    public void close() {
        logs.values().forEach(log -> log.origin().close());
    }
}
