package dev.slotless.it.upgrade;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;

/** Writes to {@link Deployment}'s tables until it is closed. It retries nothing, so closing throws if a write failed. */
final class Application implements AutoCloseable {
    /** Touches many tables, so that while their triggers are replaced, a transaction is logged in both formats. */
    private static final String TRANSACTION = """
            UPDATE counter SET n = n + 1;
            INSERT INTO journal VALUES (# % 3, 'a "quoted", (odd) \\ value'), (#, NULL);
            DELETE FROM journal WHERE # % 5 = 0 AND n = # - 1 AND entry IS NULL;
            INSERT INTO notes VALUES (# + 1, '', #);
            INSERT INTO orders VALUES (#, # % 2 = 0);
            UPDATE orders SET paid = NOT paid WHERE # % 3 = 0 AND id = # - 1;
            INSERT INTO people VALUES (#, 'confidential', 'name #');
            INSERT INTO sales VALUES (#, 1);
            UPDATE sales SET year = 2 WHERE # % 2 = 0 AND id = # - 1;
            UPDATE tasks SET n = n + 1 WHERE id IN (1, 1 + # * 37 % 1000)""";

    private final CompletableFuture<Void> writer;
    private volatile boolean closed;

    Application(TestDatabase database) {
        writer = Background.run(() -> write(database));
    }

    private void write(TestDatabase database) throws SQLException {
        try (Connection connection = database.connect()) {
            Sql.script(connection, "SET lock_timeout = '10s'");
            for (int i = 1; !closed; i++) {
                Sql.script(connection, TRANSACTION.replace("#", Integer.toString(i)));
                Sql.script(connection, "SELECT pg_sleep(0.3)");
            }
        }
    }

    /** Throws if a write has failed. */
    void check() {
        writer.getNow(null);
    }

    @Override
    public void close() {
        closed = true;
        writer.join();
    }
}
