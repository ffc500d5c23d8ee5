package dev.slotless.it.fault;

import dev.slotless.it.harness.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The application: concurrent writers at a modest pace. */
final class Workload implements AutoCloseable {
    private static final int WRITERS = 4;
    private static final int PACE_MILLIS = 600;

    private final List<Writer> writers = new ArrayList<>();
    private final List<CompletableFuture<Void>> running = new ArrayList<>();
    private volatile boolean stopped;

    /** Creates the tables, and fills those that snapshots are taken of. */
    Workload(TestDatabase source, History history, long seed) {
        source.execute(WorkloadTable.DEFINITIONS);
        for (int i = 0; i < WRITERS; i++) {
            Writer writer = new Writer(source, history, seed * WRITERS + i);
            writer.stockUp(WorkloadTable.RELOADED_ITEMS);
            writer.stockUp(WorkloadTable.RELOADED_ENTRIES);
            writers.add(writer);
        }
        writers.get(0).openAccounts(WorkloadTable.RELOADED_ACCOUNTS);
    }

    void start() {
        writers.get(0).openAccounts(WorkloadTable.LIVE_ACCOUNTS);
        for (Writer writer : writers) {
            running.add(CompletableFuture.runAsync(() -> write(writer), task -> new Thread(task, "writer").start()));
        }
    }

    private void write(Writer writer) {
        while (!stopped) {
            writer.transact();
            Delay.millis(PACE_MILLIS);
        }
    }

    /** Once this returns the history is complete. Throws if a write failed for any reason but a crash. */
    void stop() {
        stopped = true;
        running.forEach(CompletableFuture::join);
    }

    @Override
    public void close() {
        try {
            stop();
        } finally {
            writers.forEach(Writer::close);
        }
    }
}
