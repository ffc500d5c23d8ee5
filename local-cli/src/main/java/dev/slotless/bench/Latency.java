package dev.slotless.bench;

import java.sql.PreparedStatement;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The time from a commit at the source to the commit that holds its row at the destination, at a steady load. */
record Latency(Testbed testbed, Tuning tuning) implements Experiment {
    private static final int PER_SECOND = 200;

    @Override
    public Sample run(Contender contender, int seconds, Profiler profiler) {
        int count = seconds * PER_SECOND;
        int warmUp = count / 2;
        return Trial.run(testbed, contender, tuning, Shape.employees(), trial -> {
            trial.startStreaming();
            Map<Figure, Double> figures = profiler.during(() -> {
                write(trial.origin(), 1, warmUp);
                Stopwatch stopwatch = new Stopwatch(testbed);
                write(trial.origin(), warmUp + 1, count);
                return stopwatch.load();
            });
            trial.awaitArrival(warmUp + count);
            List<Long> sent = commitMicros(trial.origin().database, "employees", warmUp);
            List<Long> arrived =
                    commitMicros(trial.copy().destination, trial.copy().target("employees"), warmUp);
            trial.copy().requireEqual();
            Spread delays = new Spread(IntStream.range(0, count)
                    .mapToObj(i -> (arrived.get(i) - sent.get(i)) / 1e3)
                    .toList());
            figures.put(Figure.P50, delays.percentile(50));
            figures.put(Figure.P99, delays.percentile(99));
            return new Sample(Sample.count(count, "transactions"), figures);
        });
    }

    /** Keeps to a fixed schedule, so that a slow commit does not lower the load. */
    private static void write(Origin origin, int firstId, int count) {
        origin.database.run(session -> {
            try (PreparedStatement insert = session.prepareStatement(origin.shape.insert("employees", "?", "?"))) {
                long start = System.nanoTime();
                for (int i = 0; i < count; i++) {
                    Poll.sleepUntil(start + i * 1_000_000_000L / PER_SECOND);
                    insert.setInt(1, firstId + i);
                    insert.setInt(2, firstId + i);
                    insert.execute();
                }
            }
        });
    }

    /** Both servers read the same clock, and asking afterwards puts no load on the run. */
    private static List<Long> commitMicros(ScratchDatabase database, String table, int afterId) {
        String query = "SELECT (extract(epoch FROM pg_xact_commit_timestamp(xmin)) * 1e6)::bigint"
                + " FROM %s WHERE id > %d ORDER BY id".formatted(table, afterId);
        return database.column(query).stream().map(Long::valueOf).toList();
    }
}
