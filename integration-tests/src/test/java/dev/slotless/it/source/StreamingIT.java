package dev.slotless.it.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.it.harness.TopicRecord;
import dev.slotless.jdbc.Sql;
import dev.slotless.record.Position;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The order and the form in which committed changes reach Kafka. */
class StreamingIT {
    @AutoClose
    private final TestPipeline pipeline = TestPipeline.inProcess();

    private final TestDatabase db = pipeline.source();
    private final String topic = pipeline.topic("t");

    @BeforeEach
    void createTable() {
        db.execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
    }

    private List<String> awaitKeys(int count) {
        return pipeline.awaitRecords(topic, count).stream()
                .map(record -> record.op() + record.key().path("id"))
                .toList();
    }

    @Test
    void aLateCommitArrivesAcrossARestartAndDelaysNobody() throws Exception {
        pipeline.startStreaming(Map.of());
        try (Connection late = db.connect()) {
            Sql.script(late, "BEGIN; INSERT INTO t VALUES (1, 'a')");
            db.execute("INSERT INTO t VALUES (2, 'b')");
            assertThat(awaitKeys(1)).containsExactly("c2");

            pipeline.sourceConnector().restart();
            db.execute("INSERT INTO t VALUES (3, 'c')");
            assertThat(awaitKeys(2)).containsExactly("c2", "c3");
            Sql.script(late, "COMMIT");
        }
        assertThat(awaitKeys(3)).containsExactly("c2", "c3", "c1");
    }

    @Test
    void interleavedTransactionsArriveWholeAtAnyPageSize() throws Exception {
        pipeline.startStreaming(Map.of("max.batch.size", "2"));
        try (Connection a = db.connect();
                Connection b = db.connect()) {
            Sql.script(a, "BEGIN; INSERT INTO t VALUES (1, 'a')");
            Sql.script(b, "BEGIN; INSERT INTO t VALUES (2, 'b')");
            Sql.script(a, "INSERT INTO t VALUES (3, 'c'); COMMIT");
            assertThat(awaitKeys(2)).containsExactly("c1", "c3");
            Sql.script(b, "COMMIT");
            awaitKeys(3);

            // Now both end within one window.
            pipeline.sourceConnector().stop();
            Sql.script(a, "BEGIN; INSERT INTO t VALUES (11, 'a')");
            Sql.script(b, "BEGIN; INSERT INTO t VALUES (21, 'b')");
            Sql.script(a, "INSERT INTO t VALUES (12, 'a')");
            Sql.script(b, "INSERT INTO t VALUES (22, 'b'), (23, 'b'); COMMIT");
            Sql.script(a, "UPDATE t SET v = 'a' WHERE id = 21; COMMIT");
            pipeline.sourceConnector().resume();
        }

        assertThat(awaitKeys(9)).containsExactly("c1", "c3", "c2", "c21", "c22", "c23", "c11", "c12", "u21");
        List<TopicRecord> records = pipeline.records(topic);
        assertThat(records.subList(3, 9))
                .extracting(record -> record.source().path("marks").asText("-"))
                .containsExactly("-", "-", "tx_end", "-", "-", "tx_end,window_end");
        assertThat(records)
                .extracting(record ->
                        Position.parse(record.source().path("sequence").asText()))
                .isSorted()
                .doesNotHaveDuplicates();
    }

    @Test
    void aKeyChangeResumesBetweenItsRecords() {
        pipeline.startStreaming(Map.of("max.batch.size", "1"));
        db.execute("INSERT INTO t VALUES (1, 'a')", "UPDATE t SET id = 2");
        assertThat(awaitKeys(4)).containsExactly("c1", "d1", "tombstone1", "c2");
        List<TopicRecord> first = pipeline.records(topic);
        assertThat(first.get(1).headers()).containsEntry("__debezium.newkey", "{\"id\":2}");
        assertThat(first.get(3).headers()).containsEntry("__debezium.oldkey", "{\"id\":1}");

        // As if the worker had died with only the delete's offset stored.
        pipeline.rewindSource(first.get(1));

        assertThat(awaitKeys(6)).containsExactly("c1", "d1", "tombstone1", "c2", "tombstone1", "c2");
        assertThat(pipeline.records(topic).get(5).source())
                .isEqualTo(first.get(3).source());
    }

    @Test
    void aPageEndsAtItsByteLimitEvenWhenRowsCompressWell() {
        pipeline.startStreaming(Map.of("max.batch.bytes", "250000"));
        db.execute("INSERT INTO t SELECT g, repeat('x', 100000) FROM generate_series(1, 7) g");

        assertThat(pipeline.awaitRecords(topic, 7))
                .hasSize(7)
                .allSatisfy(
                        record -> assertThat(record.after().path("v").asText()).hasSize(100_000));
        assertThat(db.value("""
                        SELECT count(*) FROM (SELECT * FROM slotless.cdc_windows WHERE last_end > 0) w,
                            slotless.read_events(w.reader_id, w.window_id, 0, '0', 0, 1000, 250000)""")).isEqualTo("3");
    }

    @Test
    void anIdleConnectorSavesNoWindow() {
        pipeline.startStreaming(Map.of("snapshot.mode", "no_data", "poll.interval.ms", "5"));
        String scans = "SELECT idx_scan FROM pg_stat_user_tables WHERE relname = 'cdc_windows'";
        long before = Long.parseLong(db.value(scans));
        pipeline.await(() -> assertThat(Long.parseLong(db.value(scans))).isGreaterThan(before + 50));

        assertThat(db.value("SELECT count(*) FROM slotless.cdc_windows")).isEqualTo("1");
    }

    @Test
    void stoppingDoesNotWaitForABlockedQuery() throws Exception {
        pipeline.useCluster();
        pipeline.startStreaming(Map.of("snapshot.mode", "no_data"));
        try (Connection blocker = db.connect()) {
            Sql.script(blocker, "BEGIN; LOCK slotless.cdc_events");
            pipeline.await(() -> assertThat(db.rows("SELECT 1 FROM pg_locks WHERE NOT granted"
                            + " AND relation = 'slotless.event_log'::regclass"))
                    .isNotEmpty());

            pipeline.sourceConnector().stop();
        }
        assertThat(Stack.worker().log())
                .doesNotContain(
                        "Graceful stop of task " + pipeline.sourceConnector().name());
        pipeline.sourceConnector().resume();
        db.execute("INSERT INTO t VALUES (1, 'a')");
        assertThat(awaitKeys(1)).containsExactly("c1");
    }
}
