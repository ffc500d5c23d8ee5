package dev.slotless.it.sink;

import static dev.slotless.it.sink.Feed.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.Stack;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class SinkCheckpointIT extends SinkTestBase {

    @Test
    void eightEventsCommitInBatchesOfThreeWithTheirCheckpointAndARestartGoesOnFromIt() {
        destination.execute(KEYED_TABLE);
        Feed feed = Feed.keyed(pipeline, "t", "id", "v");
        IntStream.rangeClosed(1, 8).forEach(id -> feed.create(id, "a"));

        pipeline.startSink(Map.of("batch.size", "3", "apply.mode", " Rows "));
        pipeline.awaitNoLag();

        assertThat(destination.rows("SELECT array_agg(id ORDER BY id) FROM t GROUP BY xmin::text ORDER BY 1"))
                .containsExactly("{1,2,3}", "{4,5,6}", "{7,8}");
        assertThat(destination.value("""
                SELECT connector_name, next_offset, last_processed_event_id, epoch, c.xmin = t.xmin
                FROM cdc_checkpoint c, t WHERE id = 8
                """)).isEqualTo(pipeline.sinkConnector().name() + "|8|8|1|t");

        pipeline.sinkConnector().stop();
        feed.update(row(1, "a"), row(1, "b"));
        IntStream.rangeClosed(3, 8).forEach(id -> feed.delete(id, "a"));
        pipeline.sinkConnector().resume();

        assertApplied("1|b", "2|a");
        assertThat(destination.value("SELECT next_offset, epoch FROM cdc_checkpoint"))
                .isEqualTo("15|2");
    }

    @Test
    void rowsAreNotRepeatedWhenKafkaMissedTheOffsetCommit() throws Exception {
        pipeline.useCluster();
        destination.execute(KEYLESS_TABLE);
        Feed feed = Feed.keyless(pipeline, "t", "id", "v");
        IntStream.rangeClosed(1, 1000).forEach(id -> feed.create(id, "a"));
        pipeline.startSink();
        pipeline.awaitNoLag();

        pipeline.sinkConnector().stop();
        Stack.topics()
                .admin()
                .alterConsumerGroupOffsets(
                        "connect-" + pipeline.sinkConnector().name(),
                        Map.of(new TopicPartition(feed.topic(), 0), new OffsetAndMetadata(0)))
                .all()
                .get();
        // Otherwise the positions alone would drop what is read twice.
        destination.execute("UPDATE cdc_checkpoint SET positions = '{}'");
        assertThat(pipeline.lag()).isEqualTo(1000);
        pipeline.sinkConnector().resume();

        pipeline.awaitNoLag();
        assertThat(destination.value("SELECT count(*), count(DISTINCT id) FROM t"))
                .isEqualTo("1000|1000");
    }

    @Test
    void sourceReplaysAreDroppedByStreamAndPartition() {
        destination.execute(KEYLESS_TABLE);
        Feed feed = new Feed(pipeline, "t", 2, 0, Feed.texts("id", "v"));
        feed.create(1, "a").create(2, "a").fromEvent(2).create(2, "replay in the same batch");
        pipeline.startSink();
        assertApplied("1|a", "2|a");

        feed.fromEvent(1).create(1, "replay").create(2, "replay").create(3, "a");
        feed.partition(1).fromEvent(1).create(4, "other partition");
        feed.partition(0).stream("other").fromEvent(1).create(5, "other stream");

        assertApplied("1|a", "2|a", "3|a", "4|other partition", "5|other stream");
    }

    @Test
    void lagStaysWhileABatchIsUncommittedAndEndsBehindTombstonesAndFilteredRecords() throws Exception {
        pipeline.useCluster();
        destination.execute(KEYED_TABLE);
        Feed feed = Feed.keyed(pipeline, "t", "id", "v").create(1, "a");
        Feed filtered = Feed.keyed(pipeline, "filtered", "id");
        pipeline.startSink(Map.of(
                "lock.timeout.ms", "100",
                "transforms", "drop",
                "transforms.drop.type", "org.apache.kafka.connect.transforms.Filter",
                "transforms.drop.predicate", "filtered",
                "predicates", "filtered",
                "predicates.filtered.type", "org.apache.kafka.connect.transforms.predicates.TopicNameMatches",
                "predicates.filtered.pattern", ".*filtered"));
        assertApplied("1|a");

        try (Connection blocker = destination.connect()) {
            blocker.setAutoCommit(false);
            Sql.script(blocker, "LOCK t");
            feed.create(2, "a").delete(1, "a").tombstone(1);
            pipeline.await(() -> assertThat(logged("SQLSTATE 55P03")).hasSizeGreaterThan(3));
            assertThat(pipeline.lag()).isEqualTo(3);
        }
        assertApplied("2|a");

        filtered.create(1).create(2);
        pipeline.awaitNoLag();
        assertThat(destination.rows("SELECT next_offset FROM cdc_checkpoint ORDER BY topic"))
                .containsExactly("2", "4");
    }

    @Test
    void aRestoredDestinationCatchesUpWithOrWithoutNewRecords() {
        destination.execute(KEYLESS_TABLE);
        Feed feed = Feed.keyless(pipeline, "t", "id", "v").create(1, "a");
        pipeline.startSink();
        assertApplied("1|a");
        destination.execute("CREATE TABLE backup AS TABLE cdc_checkpoint");
        String restore = """
                DELETE FROM cdc_checkpoint; INSERT INTO cdc_checkpoint TABLE backup; DELETE FROM t WHERE id > 1
                """;
        feed.create(2, "a");
        assertApplied("1|a", "2|a");

        destination.execute(restore);
        feed.create(3, "a");
        assertApplied("1|a", "2|a", "3|a");

        destination.execute(restore);
        pipeline.awaitRows(ROWS, "1|a", "2|a", "3|a");
    }
}
