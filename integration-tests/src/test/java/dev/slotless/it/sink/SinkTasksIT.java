package dev.slotless.it.sink;

import static dev.slotless.it.sink.Feed.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.Stack;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SinkTasksIT extends SinkTestBase {

    @Test
    void threeTasksShareThreePartitionsAndAgreeOnTruncates() throws Exception {
        pipeline.useCluster();
        destination.execute(KEYED_TABLE);
        beforeInsert("IF NEW.v = 'slow' THEN PERFORM pg_advisory_xact_lock(1); END IF");
        Feed feed = new Feed(pipeline, "t", 3, 1, Feed.texts("id", "v"));
        for (int version = 0; version < 20; version++) {
            for (int id = 0; id < 3; id++) {
                feed.partition(id).update(row(id, version), row(id, version + 1));
            }
        }
        pipeline.startSink(Map.of("tasks.max", "3", "batch.size", "4", "lock.timeout.ms", "60000"));
        awaitOnePartitionEach(3);
        assertApplied("0|20", "1|20", "2|20");

        // The table's first truncate meets another task's uncommitted batch, which it outdates.
        try (Connection gate = destination.connect()) {
            Sql.script(gate, "SELECT pg_advisory_lock(1)");
            feed.partition(0).create(3, "slow");
            awaitLockWaiters(1);
            feed.partition(1).generation(1L).create(4, "ahead of its truncate record");
            awaitLockWaiters(2);
        }
        assertApplied("4|ahead of its truncate record");

        feed.partition(0).truncate().create(6, "behind it");
        feed.partition(2).generation(null).create(5, "outdated").delete(4, "outdated");
        assertApplied("4|ahead of its truncate record", "6|behind it");

        feed.partition(0).generation(2L).truncate();
        assertApplied();
        assertThat(destination.value("SELECT source_table, generation FROM cdc_generation"))
                .isEqualTo("t|2");
    }

    @Test
    void theSuccessorOfAStuckTaskEndsItsBackend() {
        destination.execute(KEYLESS_TABLE);
        beforeInsert("IF nextval('attempts') = 1 THEN PERFORM pg_sleep(600); END IF");
        Feed.keyless(pipeline, "t", "id", "v").create(1, "a").create(2, "a");

        pipeline.startSink(Map.of("lock.timeout.ms", "200"));
        pipeline.awaitRows(
                "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'",
                "1");

        pipeline.sinkConnector().restart();

        assertApplied("1|a", "2|a");
        assertThat(logged("Ended the backends")).isNotEmpty();
    }

    @Test
    void aTaskWithAnOlderEpochWritesNothing() {
        destination.execute(KEYED_TABLE);
        Feed feed = Feed.keyed(pipeline, "t", "id", "v").create(1, "a");
        pipeline.startSink();
        assertApplied("1|a");

        destination.execute("UPDATE cdc_checkpoint SET epoch = epoch + 1");
        feed.create(2, "a");
        pipeline.await(() -> assertThat(logged("has taken over")).hasSizeGreaterThan(1));
        assertThat(destination.rows(ROWS)).containsExactly("1|a");
        assertThat(pipeline.lag()).isOne();

        pipeline.sinkConnector().restart();
        assertApplied("1|a", "2|a");
    }

    private void awaitOnePartitionEach(int tasks) {
        String group = "connect-" + pipeline.sinkConnector().name();
        pipeline.awaitNoLag();
        pipeline.await(() -> assertThat(Stack.topics()
                        .admin()
                        .describeConsumerGroups(List.of(group))
                        .describedGroups()
                        .get(group)
                        .get()
                        .members())
                .filteredOn(member -> member.assignment().topicPartitions().size() == 1)
                .hasSize(tasks));
    }
}
