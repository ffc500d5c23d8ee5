package dev.slotless.it.source;

import dev.slotless.it.harness.Disruptive;
import dev.slotless.it.harness.Gate;
import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The worker halts while its session has a table locked, and only the server can free it. */
@Disruptive
class FrozenWorkerIT {
    @AutoClose
    private final TestPipeline pipeline = new TestPipeline();

    private final TestDatabase db = pipeline.source();

    /** Starts the source, freezes it at the gate, and runs a statement that needs the table's lock. */
    private void whileFrozen(Map<String, String> settings, String statement) throws SQLException {
        try {
            try (Gate gate = new Gate(db)) {
                pipeline.startSource(settings);
                gate.awaitWaiter(pipeline);
                Stack.worker().freeze();
            }
            db.execute("SET lock_timeout = '15s'", statement);
        } finally {
            Stack.worker().thaw();
        }
        pipeline.startSink();
        pipeline.awaitEqual("t");
    }

    @Test
    void whileItAddsTriggers() throws SQLException {
        pipeline.both("CREATE TABLE t (id int PRIMARY KEY)");
        db.execute(Gate.PASS);
        db.asSuperuser().execute("""
                CREATE FUNCTION wait() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN PERFORM public.pass(true); END';
                CREATE EVENT TRIGGER wait ON ddl_command_end WHEN TAG IN ('CREATE TRIGGER') EXECUTE FUNCTION wait()""");

        whileFrozen(Map.of(), "INSERT INTO t VALUES (1)");
    }

    @Test
    void betweenTwoStatementsOfAChunk() throws SQLException {
        pipeline.both("CREATE TABLE t (id int PRIMARY KEY)");
        db.execute(Gate.PASS, "INSERT INTO t VALUES (1), (2)");

        whileFrozen(Map.of("row.filters", "public.t: public.pass(id = 1)"), "VACUUM FULL t");
    }

    @Test
    void withMoreRowsToSendThanTheSocketTakes() throws SQLException {
        pipeline.both("CREATE TABLE t (id int, v text)");
        db.execute(Gate.PASS, "INSERT INTO t SELECT generate_series(1, 60), repeat('x', 400000)");

        whileFrozen(
                Map.of("row.filters", "public.t: public.pass(id = 4)", "snapshot.fetch.size", "2"), "VACUUM FULL t");
    }
}
