package dev.slotless.it.pipeline;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

/** Keeps raising versions and deleting rows in {@code t (id, version)} until it is closed. */
public final class Churn implements AutoCloseable {
    /** For the destination: notes each row that goes back to an older version, or returns after its delete. */
    public static final String AUDIT = """
            CREATE TABLE faults (what text);
            CREATE TABLE gone (id int PRIMARY KEY);
            CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                IF TG_OP = 'DELETE' THEN
                    INSERT INTO public.gone VALUES (OLD.id) ON CONFLICT DO NOTHING;
                ELSIF TG_OP = 'UPDATE' THEN
                    INSERT INTO public.faults VALUES (format('%s went back to %s', OLD, NEW));
                ELSE
                    INSERT INTO public.faults SELECT format('%s came back', id) FROM added JOIN public.gone USING (id);
                END IF;
                RETURN NULL;
            END $$;
            CREATE TRIGGER older AFTER UPDATE ON t FOR EACH ROW WHEN (NEW.version < OLD.version) EXECUTE FUNCTION audit();
            CREATE TRIGGER deleted AFTER DELETE ON t FOR EACH ROW EXECUTE FUNCTION audit();
            CREATE TRIGGER back AFTER INSERT ON t REFERENCING NEW TABLE AS added EXECUTE FUNCTION audit()""";

    private final CompletableFuture<Void> writer;
    private volatile boolean closed;

    public Churn(TestDatabase database, int rows) {
        writer = CompletableFuture.runAsync(() -> write(database, rows), task -> new Thread(task).start());
    }

    private void write(TestDatabase database, int rows) {
        Random random = new Random(1);
        try (Connection connection = database.connect()) {
            while (!closed) {
                // A few hot rows get many versions between two offset commits, which is what a replay would undo.
                Sql.execute(
                        connection,
                        "UPDATE t SET version = version + 1 WHERE id IN (?, ?)",
                        1 + random.nextInt(10),
                        1 + random.nextInt(rows));
                if (random.nextInt(10) == 0) {
                    Sql.execute(connection, "DELETE FROM t WHERE id = ?", 11 + random.nextInt(rows));
                }
                Sql.script(connection, "SELECT pg_sleep(0.005)");
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        closed = true;
        writer.join();
    }
}
