package dev.slotless.it.transactions;

import dev.slotless.it.harness.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;

/** Repeats some work in a session and thread of its own, until it is closed. Closing throws what the work threw. */
final class Repeating implements AutoCloseable {
    @FunctionalInterface
    interface Work {
        void run(Connection connection) throws SQLException;
    }

    private final CompletableFuture<Void> thread;
    private volatile boolean closed;

    Repeating(TestDatabase database, Work work) {
        thread = CompletableFuture.runAsync(() -> repeat(database, work), task -> new Thread(task).start());
    }

    private void repeat(TestDatabase database, Work work) {
        try (Connection connection = database.connect()) {
            while (!closed) {
                work.run(connection);
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        closed = true;
        thread.join();
    }
}
