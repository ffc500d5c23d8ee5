package dev.slotless.it.harness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;

/** An advisory lock that stops a statement at {@link #PASS}, so that a test can act at just that point. */
public final class Gate implements AutoCloseable {
    /** Creates {@code public.pass(here, statement)}, for a row filter. It waits at such a row of such a statement. */
    public static final String PASS = """
            CREATE FUNCTION public.pass(here boolean, statement text DEFAULT '%') RETURNS boolean
            LANGUAGE plpgsql IMMUTABLE SET lock_timeout = 0 AS $$
            BEGIN
                IF here AND current_query() LIKE statement THEN
                    PERFORM pg_advisory_lock_shared(7), pg_advisory_unlock_shared(7);
                END IF;
                RETURN true;
            END $$""";

    private final TestDatabase database;
    private final Connection holder;

    public Gate(TestDatabase database) throws SQLException {
        this.database = database;
        holder = database.connect();
        Sql.script(holder, "SELECT pg_advisory_lock(7)");
    }

    public void awaitWaiter(TestPipeline pipeline) {
        pipeline.await(() -> assertThat(database.rows("""
                SELECT pid FROM pg_locks JOIN pg_database d ON d.oid = database
                WHERE datname = current_database() AND locktype = 'advisory' AND objid = 7 AND NOT granted""")).isNotEmpty());
    }

    @Override
    public void close() throws SQLException {
        holder.close();
    }
}
