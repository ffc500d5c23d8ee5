package dev.slotless.it.transactions;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The sink reads a copy of the source's topic, which the test fills as it sees fit. */
class OpenTransactionIT {
    /** By transaction id, since a session can outlive its transaction. */
    private static final String WRITERS = """
            SELECT backend_xid FROM pg_locks JOIN pg_stat_activity USING (pid)
            WHERE datname = current_database() AND relation = 't'::regclass AND mode = 'RowExclusiveLock'
              AND state = 'idle in transaction'""";

    @AutoClose
    private final TestPipeline pipeline = TestPipeline.inProcess();

    private final TestDatabase source = pipeline.source();
    private final TestDatabase destination = pipeline.destination();
    private final String copy = Stack.uniqueName("copy");

    @Test
    void anUnfinishedTransactionIsNeitherSeenNorReportedAndIsReadAgainAfterAFailureAndARebalance() {
        pipeline.useCluster();
        pipeline.both("CREATE TABLE t (id int, v text)");
        pipeline.createTopic(copy, 1);
        pipeline.startSink(Setup.sink(copy, "batch.size", "2"));
        pipeline.startStreaming(Setup.source("snapshot.mode", "no_data"));
        source.execute("INSERT INTO t VALUES (0)", "INSERT INTO t SELECT n, 'row ' || n FROM generate_series(1, 20) n");
        List<ConsumerRecord<byte[], byte[]>> records = Setup.published(pipeline, "row 20");

        Setup.relay(pipeline, records.subList(0, 8), copy);
        pipeline.awaitRows("SELECT id FROM t", "0");
        String first = awaitWriter("");
        destination.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_xid = '" + first + "'");
        Setup.relay(pipeline, records.subList(3, 14), copy);
        String second = awaitWriter(first);
        Setup.rebalance(pipeline);
        awaitWriter(second);
        pipeline.await(() -> assertThat(lag()).isEqualTo(18));
        assertThat(destination.rows("SELECT id FROM t")).containsExactly("0");

        Setup.relay(pipeline, records.subList(14, 21), copy);
        pipeline.awaitEqual("t");
        pipeline.await(() -> assertThat(lag()).isZero());
    }

    @Test
    void aKeyThatObjectsAtATransactionsEndIsGivenUntilTheWindowsEnd() {
        pipeline.both("""
                CREATE TABLE t (id int PRIMARY KEY, v text);
                CREATE TABLE child (parent int PRIMARY KEY)""");
        destination.execute("ALTER TABLE child ADD FOREIGN KEY (parent) REFERENCES t DEFERRABLE");
        pipeline.startStreaming(Setup.source("snapshot.mode", "no_data")).stop();
        source.execute("INSERT INTO t VALUES (0); INSERT INTO child VALUES (1)", "INSERT INTO t VALUES (1, 'parent')");
        pipeline.sourceConnector().resume();
        List<ConsumerRecord<byte[], byte[]>> records = Setup.published(pipeline, "\"v\":\"parent\"");
        pipeline.createTopic(copy, 1);
        Setup.relay(pipeline, records.subList(0, 2), copy);
        pipeline.startSink(Setup.sink(copy));

        awaitWriter("");
        Setup.relay(pipeline, records.subList(2, 3), copy);
        pipeline.awaitEqual("t", "child");
    }

    @Test
    void aSnapshotChunkThatWasCutShortEndsWithTheNextWindow() {
        pipeline.both("CREATE TABLE t (id int PRIMARY KEY, v text)");
        source.execute("INSERT INTO t SELECT n, 'row ' || n FROM generate_series(1, 4) n");
        pipeline.startSource(Setup.source());
        Setup.published(pipeline, "row 4");
        source.execute("INSERT INTO t VALUES (5), (6); INSERT INTO t VALUES (7, 'last')");
        List<ConsumerRecord<byte[], byte[]>> records = Setup.published(pipeline, "\"v\":\"last\"");
        pipeline.createTopic(copy, 1);
        Setup.relay(pipeline, records.subList(0, 3), copy);
        Setup.relay(pipeline, records.subList(4, 6), copy);

        pipeline.startSink(Setup.sink(copy, "batch.size", "1"));

        pipeline.awaitRows("SELECT id FROM t ORDER BY id", "1", "2", "3");
    }

    private String awaitWriter(String other) {
        return TestPipeline.patiently("an open transaction")
                .until(() -> destination.rows(WRITERS), ids -> ids.size() == 1 && !ids.contains(other))
                .get(0);
    }

    private long lag() {
        return pipeline.topics().lag("connect-" + pipeline.sinkConnector().name(), List.of(copy));
    }
}
