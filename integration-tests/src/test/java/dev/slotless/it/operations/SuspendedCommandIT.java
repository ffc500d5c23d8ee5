package dev.slotless.it.operations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.Gate;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The databases free the locks of a command that stands still, and of no other. */
class SuspendedCommandIT {
    private static final String WAITING_LONG = """
            SELECT pid FROM pg_stat_activity
            WHERE datname = current_database() AND wait_event = 'advisory' AND query_start < now() - interval '13s'""";

    @AutoClose
    private final TestPipeline pipeline = new TestPipeline();

    private final TestDatabase source = pipeline.source();
    private final TestDatabase destination = pipeline.destination();

    private Process command;

    @AfterEach
    void endCommand() {
        if (command != null) {
            command.destroyForcibly();
        }
    }

    @Test
    void verifyKeepsItsLocksThroughALongScanAndLosesThemWhenSuspended() throws Exception {
        pipeline.both("CREATE TABLE t (id int, pad text, PRIMARY KEY (id, pad))");
        // The answer that lists these keys is more than a socket takes.
        source.execute(Gate.PASS, "INSERT INTO t SELECT generate_series(1, 3000), repeat('x', 8000)");
        pipeline.startStreaming(
                Map.of("snapshot.mode", "no_data", "row.filters", "public.t: public.pass(id = 1, '%label%')"));
        pipeline.startSink();

        try (Gate gate = new Gate(source)) {
            command = Run.command(pipeline, "verify").redirectErrorStream(true).start();
            gate.awaitWaiter(pipeline);
            pipeline.await(() -> assertThat(source.rows(WAITING_LONG)).isNotEmpty());
            assertThat(destination.rows("SELECT mode FROM pg_locks WHERE relation = 't'::regclass"))
                    .contains("AccessShareLock");
            signal("STOP");
        }
        pipeline.both("SET lock_timeout = '30s'", "VACUUM FULL t");
        awaitPruningFree();

        signal("CONT");
        assertGivesUp();
    }

    @Test
    void cutoverHoldsPruningWhileItWatchesAndNotWhenSuspended() throws Exception {
        pipeline.both("CREATE TABLE t (id int PRIMARY KEY)");
        pipeline.startStreaming(Map.of());
        pipeline.startSink();
        command = Run.command(pipeline, "cutover", "--quiet-for", "5m")
                .redirectErrorStream(true)
                .start();
        pipeline.await(() -> assertThat(source.rows("""
                SELECT pid FROM pg_stat_activity JOIN pg_locks USING (pid)
                WHERE datname = current_database() AND locktype = 'advisory' AND xact_start < now() - interval '11s'""")).isNotEmpty());

        signal("STOP");
        awaitPruningFree();

        signal("CONT");
        assertGivesUp();
    }

    private void awaitPruningFree() {
        pipeline.await(() -> assertThat(source.rows("""
                SELECT pid FROM pg_locks JOIN pg_stat_activity USING (pid)
                WHERE datname = current_database() AND locktype = 'advisory' AND mode = 'ShareLock'""")).isEmpty());
    }

    private void assertGivesUp() throws Exception {
        assertThat(new String(command.getInputStream().readAllBytes(), UTF_8))
                .contains("stands still for 10 seconds. Run it again.");
        assertThat(command.waitFor()).isEqualTo(2);
    }

    private void signal(String name) {
        Run.of(new ProcessBuilder("sh", "-c", "kill -s " + name + " " + command.pid()))
                .exits(0);
    }
}
