package dev.slotless.bench;

/** How fast a backlog that built up at the source reaches the destination. */
record Drain(Testbed testbed, Shape shape, Tuning tuning) implements Experiment {
    @Override
    public Sample run(Contender contender, int changes, Profiler profiler) {
        Backlog backlog = Backlog.of(shape, changes);
        return Trial.run(testbed, contender, tuning, shape, trial -> {
            trial.startStreaming();
            trial.carrier().hold();
            backlog.write(trial.origin().database);
            trial.origin().mark(TableCopy.LAST);
            trial.origin().database.execute("CHECKPOINT");
            return profiler.during(() -> {
                trial.carrier().release();
                Stopwatch stopwatch = new Stopwatch(testbed);
                trial.awaitArrival(TableCopy.LAST);
                return stopwatch.carried(backlog.changes(), "changes");
            });
        });
    }
}
