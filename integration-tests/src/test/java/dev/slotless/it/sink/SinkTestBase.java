package dev.slotless.it.sink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** A pipeline without a source, and what the sink's tests ask of it. */
abstract class SinkTestBase {
    static final String KEYED_TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text)";

    /** Without a key, a change that is applied twice shows as a second row. */
    static final String KEYLESS_TABLE = "CREATE TABLE t (id int, v text)";

    static final String ROWS = "SELECT id, v FROM t ORDER BY id, v";

    final TestPipeline pipeline = TestPipeline.inProcess();
    final TestDatabase destination = pipeline.destination();

    @AfterEach
    void closePipeline() {
        pipeline.close();
    }

    /** Runs PL/pgSQL before each insert into {@code t}. It may count in {@code attempts}, which no rollback resets. */
    void beforeInsert(String body) {
        destination.execute("""
                CREATE SEQUENCE attempts;
                CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; RETURN NEW; END $$;
                CREATE TRIGGER meddle BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION meddle()
                """.formatted(body));
    }

    List<String> logged(String text) {
        return pipeline.sinkConnector().log().stream()
                .filter(line -> line.contains(text))
                .toList();
    }

    void awaitLogged(String text) {
        pipeline.await(() -> assertThat(logged(text)).as(text).isNotEmpty());
    }

    void awaitLockWaiters(int count) {
        pipeline.await(() -> assertThat(destination.asSuperuser().rows("""
                SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'
                """)).hasSize(count));
    }

    /** No waiting for the rows: once there is no lag, they must be there. */
    void assertApplied(String... rows) {
        pipeline.awaitNoLag();
        assertThat(destination.rows(ROWS)).containsExactly(rows);
    }
}
