package dev.slotless.it.continuity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.LocalPostgres;
import dev.slotless.it.harness.TestConnector;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.it.harness.TopicRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;

/** For tests that replace the source's server: a pipeline that copies {@code t} from whichever is current. */
abstract class OwnServers {
    final TestPipeline pipeline = TestPipeline.inProcess();
    final TestConnector source = pipeline.sourceConnector();
    private final List<LocalPostgres> servers = new ArrayList<>();

    @AfterEach
    void stopAll() {
        pipeline.close();
        servers.forEach(LocalPostgres::crash);
    }

    LocalPostgres start(LocalPostgres server) {
        servers.add(server);
        return server.start();
    }

    TestDatabase createOn(LocalPostgres server) {
        TestDatabase db = TestDatabase.create(start(server));
        db.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        pipeline.destination().execute("CREATE TABLE t (id int PRIMARY KEY)");
        return db;
    }

    /** Starts the source, or points it elsewhere, with a URL of all these hosts. */
    void readFrom(TestDatabase... hosts) {
        Map<String, String> settings = new HashMap<>(hosts[0].sourceConnection());
        List<String> addresses = new ArrayList<>();
        for (TestDatabase host : hosts) {
            addresses.add("127.0.0.1:" + host.server().port());
        }
        settings.put("database.hostname", null);
        settings.put("database.dbname", null);
        settings.put("database.url", "jdbc:postgresql://" + String.join(",", addresses) + "/" + hosts[0].name());
        source.start(settings);
    }

    void awaitCopyOf(TestDatabase db) {
        String ids = "SELECT id FROM t ORDER BY id";
        pipeline.awaitRows(ids, db.rows(ids).toArray(String[]::new));
    }

    void assertNoSecondSnapshotAndNoGap(TestDatabase db) {
        assertThat(pipeline.records(pipeline.topic("t")))
                .extracting(TopicRecord::op)
                .containsOnlyOnce("r");
        assertThat(db.rows("SELECT cause FROM slotless.cdc_gaps")).isEmpty();
    }

    /** The task has stopped for this cause and recorded it, and its own remedy makes the copy right. */
    void assertStopsAndRecovers(TestDatabase db, String cause) {
        String remedy = "SELECT slotless.start_over('" + source.name() + "');";
        assertThat(source.awaitFailure()).contains(cause, remedy);
        assertThat(db.value("SELECT cause FROM slotless.cdc_gaps")).contains(cause);

        db.execute(remedy);
        source.restart();
        awaitCopyOf(db);
        db.execute("INSERT INTO t VALUES (-2)");
        awaitCopyOf(db);
    }
}
