package dev.slotless.it.continuity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.LocalPostgres;
import dev.slotless.cluster.PostgresBinaries;
import dev.slotless.it.harness.Matrix;
import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestDatabase;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** The two ways to a new major version. */
@EnabledIfEnvironmentVariable(
        named = "SLOTLESS_UPGRADE_TO",
        matches = ".+",
        disabledReason = "The embedded binaries have neither pg_dump nor pg_upgrade: see docs/development.md")
@Tag(Matrix.ONCE)
class PostgresUpgradeIT extends OwnServers {
    private final PostgresBinaries newer = binaries("SLOTLESS_UPGRADE_TO");
    private final TestDatabase old = createOn(server("old", binaries("SLOTLESS_UPGRADE_FROM")));

    private static PostgresBinaries binaries(String variable) {
        return PostgresBinaries.installed(Path.of(System.getenv(variable)));
    }

    private static LocalPostgres server(String name, PostgresBinaries binaries) {
        return new LocalPostgres(Stack.WORKSPACE, Stack.uniqueName(name), binaries, Map.of("fsync", "off"));
    }

    @Test
    void afterPgUpgradeTheBacklogAndNewChangesArrive() {
        readFrom(old);
        pipeline.startSink();
        awaitCopyOf(old);
        source.stop();
        old.execute("INSERT INTO t VALUES (2)", "VACUUM (FULL, FREEZE) slotless.cdc_windows");

        TestDatabase upgraded = old.on(start(old.server().upgrade(Stack.uniqueName("upgraded"), newer)));
        upgraded.execute("INSERT INTO t VALUES (3)");
        readFrom(upgraded);

        awaitCopyOf(upgraded);
        assertNoSecondSnapshotAndNoGap(upgraded);
    }

    @Test
    void aRestoredDumpStopsTheTaskAndItsOldEventsNeverComeBack() {
        readFrom(old);
        pipeline.startSink();
        awaitCopyOf(old);
        old.execute("DO $$ BEGIN FOR i IN 2..10001 LOOP INSERT INTO t VALUES (i); COMMIT; END LOOP; END $$");
        awaitCopyOf(old);
        source.stop();

        LocalPostgres fresh = start(server("fresh", newer));
        fresh.createDatabase(old.name(), old.user(), old.password());
        fresh.run("pg_dump", "--format=custom", "--file=dump", "--dbname=" + uri(old.server()));
        fresh.run("pg_restore", "--exit-on-error", "--dbname=" + uri(fresh), "dump");
        TestDatabase restored = old.on(fresh);
        restored.execute("DELETE FROM t WHERE id > 1; INSERT INTO t VALUES (-1)");
        readFrom(restored);
        assertStopsAndRecovers(restored, "restored from a dump");

        // The new cluster now reaches the transaction ids of the dump's events.
        restored.execute(
                "DO $$ BEGIN FOR i IN 1..12000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$",
                "INSERT INTO t VALUES (-3)");
        awaitCopyOf(restored);
        assertThat(restored.rows("SELECT record_id FROM slotless.cdc_events ORDER BY event_id"))
                .containsExactly("-2", "-3");
    }

    private String uri(LocalPostgres server) {
        return "postgresql://postgres:%s@127.0.0.1:%s/%s"
                .formatted(server.superuserPassword(), server.port(), old.name());
    }
}
