package dev.slotless.bench;

/** How fast the rows that a table already has reach the destination. */
record Snapshot(Testbed testbed) implements Experiment {
    @Override
    public Sample run(Contender contender, int rows, Profiler profiler) {
        Shape shape = Shape.employees();
        return Trial.run(testbed, contender, Tuning.THROUGHPUT, shape, trial -> {
            ScratchDatabase source = trial.origin().database;
            source.execute(shape.insert("employees", 1, rows - 1));
            trial.origin().mark(TableCopy.LAST);
            source.execute("VACUUM ANALYZE employees", "CHECKPOINT");
            return profiler.during(() -> {
                trial.carrier().start();
                Stopwatch stopwatch = new Stopwatch(testbed);
                trial.awaitArrival(TableCopy.LAST);
                return stopwatch.carried(rows, "rows");
            });
        });
    }
}
