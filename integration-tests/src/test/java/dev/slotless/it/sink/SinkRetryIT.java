package dev.slotless.it.sink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class SinkRetryIT extends SinkTestBase {

    @Test
    void aDeadlockedBatchIsTriedAgain() throws Exception {
        destination.execute(KEYED_TABLE, "INSERT INTO t VALUES (1, 'old'), (2, 'old'), (3, 'old')");
        Feed.keyed(pipeline, "t", "id", "v").read(1, "new").read(2, "new").read(3, "new");
        try (Connection gate = holding(2);
                Connection rival = holding(3)) {
            pipeline.startSink(Map.of("lock.timeout.ms", "60000"));
            awaitLockWaiters(1);
            FutureTask<Integer> rivalUpdate =
                    new FutureTask<>(() -> Sql.execute(rival, "UPDATE t SET v = 'rival' WHERE id = 1"));
            new Thread(rivalUpdate).start();
            awaitLockWaiters(2);

            gate.rollback();

            assertThat(rivalUpdate.get()).isOne();
            rival.commit();
        }
        assertApplied("1|new", "2|new", "3|new");
        assertThat(logged("SQLSTATE 40P01")).isNotEmpty();
    }

    @Test
    void waitsDoubleAfterSerialisationFailuresUntilTheRetriesRunOut() {
        destination.execute(KEYLESS_TABLE);
        beforeInsert("IF nextval('attempts') <= 3 OR NEW.v = 'never' THEN RAISE serialization_failure; END IF");
        Feed feed = Feed.keyless(pipeline, "t", "id", "v").create(1, "a");
        pipeline.startSink(Map.of("retry.backoff.ms", "50", "max.retries", "3"));
        assertApplied("1|a");

        feed.create(2, "never");

        assertThat(pipeline.sinkConnector().awaitFailure()).contains("40001", "after 3 retries", "max.retries");
        assertThat(logged("SQLSTATE 40001). Trying"))
                .map(line -> line.replaceAll(".* in (\\d+) ms.*", "$1"))
                .containsExactly("50", "100", "200", "50", "100", "200");
        assertThat(pipeline.lag()).isOne();
    }

    @Test
    void cutConnectionsNeitherLoseNorRepeatARow() throws Exception {
        destination.execute(KEYLESS_TABLE);
        beforeInsert("IF nextval('attempts') = 1 THEN RAISE serialization_failure; END IF");
        Feed feed = Feed.keyless(pipeline, "t", "id", "v");
        try (CuttingProxy proxy = new CuttingProxy(destination)) {
            pipeline.startSink(Map.of("connection.url", proxy.url(), "lock.timeout.ms", "500"));

            proxy.cutAt("ROLLBACK", false);
            feed.create(1, "rollback failed");
            assertApplied("1|rollback failed");
            assertThat(logged("a rollback failed")).hasSize(1);

            proxy.cutAt("COMMIT", true);
            feed.create(2, "answer lost");
            assertApplied("1|rollback failed", "2|answer lost");
            assertThat(proxy.hasCut()).isTrue();

            proxy.cutAt("COMMIT", false);
            feed.create(3, "commit lost");
            assertApplied("1|rollback failed", "2|answer lost", "3|commit lost");
            assertThat(logged("Ended the backends")).isNotEmpty();
        }
    }

    /** A session that has locked a row, and leaves it to the sink to find a deadlock. */
    private Connection holding(int id) throws SQLException {
        Connection connection = destination.asSuperuser().connect();
        connection.setAutoCommit(false);
        Sql.script(connection, "SET deadlock_timeout = '1h'; SELECT FROM t WHERE id = " + id + " FOR UPDATE");
        return connection;
    }
}
