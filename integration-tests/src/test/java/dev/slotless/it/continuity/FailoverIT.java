package dev.slotless.it.continuity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.LocalPostgres;
import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestDatabase;
import org.junit.jupiter.api.Test;

/** Standbys and physical backups. */
class FailoverIT extends OwnServers {
    private final TestDatabase primary = createOn(Stack.newPostgres(Stack.uniqueName("primary")));

    private TestDatabase startWithStandby() {
        TestDatabase standby = primary.on(start(primary.server().standby(Stack.uniqueName("standby"))));
        readFrom(standby, primary);
        pipeline.startSink();
        awaitCopyOf(primary);
        return standby;
    }

    private void awaitCaughtUp(TestDatabase standby) {
        String lsn = primary.value("SELECT pg_current_wal_lsn()");
        pipeline.await(() -> assertThat(standby.value("SELECT pg_last_wal_replay_lsn() >= '" + lsn + "'"))
                .isEqualTo("t"));
    }

    @Test
    void aCaughtUpStandbyTakesOverWithItsBacklog() {
        TestDatabase standby = startWithStandby();
        source.stop();
        primary.execute("INSERT INTO t VALUES (2)");
        awaitCaughtUp(standby);
        primary.server().crash();
        source.resume();
        standby.asSuperuser().rows("SELECT pg_promote()");
        standby.execute("INSERT INTO t VALUES (3)");

        awaitCopyOf(standby);
        assertNoSecondSnapshotAndNoGap(standby);
    }

    @Test
    void aLaggingStandbyIsNoticedByTheRunningTask() {
        TestDatabase standby = startWithStandby();
        awaitCaughtUp(standby);
        standby.server().stop();
        primary.execute("INSERT INTO t VALUES (2)");
        awaitCopyOf(primary);
        primary.server().crash();
        standby.server().start();
        standby.asSuperuser().rows("SELECT pg_promote()");

        assertStopsAndRecovers(standby, "lost changes that were published");
    }

    @Test
    void aRestoredBackupIsNoticedEvenAfterItsIdsHavePassedTheOffset() {
        readFrom(primary);
        pipeline.startSink();
        awaitCopyOf(primary);
        LocalPostgres backup = primary.server().copy(Stack.uniqueName("backup"));
        primary.execute("INSERT INTO t SELECT generate_series(81, 100)");
        awaitCopyOf(primary);

        TestDatabase restored = primary.on(start(backup));
        restored.execute("INSERT INTO t SELECT generate_series(201, 1000)");
        String newest = "SELECT max(event_id) FROM slotless.cdc_events";
        assertThat(Long.parseLong(restored.value(newest))).isGreaterThan(Long.parseLong(primary.value(newest)));
        readFrom(restored);

        assertStopsAndRecovers(restored, "lost changes that were published");
    }
}
