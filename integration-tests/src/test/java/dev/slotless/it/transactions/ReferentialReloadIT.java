package dev.slotless.it.transactions;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.TestPipeline;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A reload empties its table, and its snapshot would not bring back what that did to other tables. */
class ReferentialReloadIT {
    @AutoClose
    private final TestPipeline pipeline = TestPipeline.inProcess();

    private void start(String mode, String... more) {
        boolean rows = mode.equals("rows");
        pipeline.startSink(rows ? Map.of() : Setup.sink(Setup.topic(pipeline), more));
        pipeline.startStreaming(rows ? Map.of() : Setup.source());
    }

    private void reloadAParent(String action, String mode, String... more) {
        pipeline.both(
                "CREATE TABLE t (id int PRIMARY KEY)",
                "CREATE TABLE child (id int PRIMARY KEY, t int REFERENCES t ON DELETE " + action + ")");
        start(mode, more);
        pipeline.source().execute("INSERT INTO t VALUES (1)");
        pipeline.awaitEqual("t");
        pipeline.source().execute("INSERT INTO child VALUES (1, 1)");
        pipeline.awaitEqual("child");
        pipeline.destination().execute("INSERT INTO t VALUES (2)");
        pipeline.source().execute("SELECT slotless.resnapshot('public.t', clear => true)");
    }

    @ParameterizedTest
    @CsvSource({"CASCADE, rows", "SET NULL, rows", "SET DEFAULT, transactions"})
    void anActionThatWouldReachTheChildrenStopsTheSink(String action, String mode) {
        reloadAParent(action, mode);

        assertThat(pipeline.sinkConnector().awaitFailure()).contains("child_t_fkey", "rows that the source still has");
        assertThat(pipeline.destination().rows("TABLE child")).containsExactly("1|1");
    }

    @Test
    void aSuspendedKeyLetsTheReloadPass() {
        reloadAParent("SET NULL", "transactions", "foreign.keys", "suspend");

        pipeline.awaitEqual("t");
        assertThat(pipeline.destination().rows("TABLE child")).containsExactly("1|1");
    }

    @Test
    void aKeyWithinTheTableReachesOnlyRowsThatComeBack() {
        pipeline.both("CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES t ON DELETE SET NULL)");
        pipeline.source().execute("INSERT INTO t VALUES (1, NULL), (2, 1)");
        start("rows");
        pipeline.awaitEqual("t");
        pipeline.destination().execute("INSERT INTO t VALUES (3, 2)");
        pipeline.source().execute("SELECT slotless.resnapshot('public.t', clear => true)");

        pipeline.awaitEqual("t");
    }
}
