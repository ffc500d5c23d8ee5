package dev.slotless.it.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.Matrix;
import dev.slotless.it.harness.TestConnector;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.it.harness.TopicRecord;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The event log looks after itself. */
class PruningIT {
    private static final Map<String, String> EAGER = Map.of("retention.ms", "0", "snapshot.mode", "no_data");

    @AutoClose
    private final TestPipeline pipeline = TestPipeline.inProcess();

    private final TestDatabase db = pipeline.source();
    private final String topic = pipeline.topic("t");

    @BeforeEach
    void createTables() {
        db.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE quiet (id int PRIMARY KEY)");
    }

    private void awaitEvents(int count) {
        pipeline.await(() ->
                assertThat(db.value("SELECT count(*) FROM slotless.cdc_events")).isEqualTo("" + count));
    }

    private TestConnector startSecond(String tables) {
        TestConnector second = pipeline.newSource("second")
                .start(Map.of(
                        "retention.ms", "0", "topic.prefix", pipeline.name() + "x", "table.include.list", tables));
        pipeline.await(() -> assertThat(second.log()).anyMatch(line -> line.contains("Streaming changes")));
        return second;
    }

    private void awaitDelivered() {
        pipeline.await(() -> assertThat(db.value("SELECT events_held FROM slotless.connectors WHERE connector_name = '"
                        + pipeline.sourceConnector().name() + "'"))
                .isEqualTo("0"));
    }

    @Test
    void aStoppedConnectorHoldsItsEventsUntilItIsReleasedAndThenCannotComeBackUnnoticed() {
        pipeline.startStreaming(EAGER);
        TestConnector second = startSecond("public.t");
        second.stop();
        db.execute("INSERT INTO t SELECT generate_series(1, 100)");
        awaitDelivered();
        db.execute("INSERT INTO t VALUES (101)");
        awaitDelivered();
        // A pooler's idle sessions need not have any client's name.
        assertThat(db.rows("SELECT connected OR %s AND events_held = 0, events_held FROM slotless.connectors ORDER BY 1"
                        .formatted(Matrix.isPooled())))
                .containsExactly("f|101", "t|0");

        second.resume();
        pipeline.awaitRecords(pipeline.name() + "x.public.t", 101);
        awaitEvents(0);

        second.stop();
        db.execute("INSERT INTO t VALUES (102)", "SELECT slotless.release('" + second.name() + "')");
        awaitEvents(0);
        second.resume();
        assertThat(second.awaitFailure()).contains("was released", "slotless.start_over('" + second.name() + "')");
    }

    @Test
    void quietAndFilteringConnectorsHoldNothingBackAndResumeWithoutAlarm() {
        pipeline.useCluster();
        pipeline.startStreaming(Map.of(
                "retention.ms", "0",
                "snapshot.mode", "no_data",
                "transforms", "drop",
                "transforms.drop.type", "org.apache.kafka.connect.transforms.Filter",
                "transforms.drop.predicate", "busy",
                "predicates", "busy",
                "predicates.busy.type", "org.apache.kafka.connect.transforms.predicates.TopicNameMatches",
                "predicates.busy.pattern", ".*\\.t"));
        TestConnector second = startSecond("public.quiet");
        db.execute("INSERT INTO quiet VALUES (1)");
        for (int id = 1; id <= 2; id++) {
            db.execute("INSERT INTO t VALUES (" + id + ")");
            awaitEvents(0);
        }

        second.restart();
        pipeline.sourceConnector().restart();
        db.execute("INSERT INTO quiet VALUES (2)");

        assertThat(pipeline.awaitRecords(pipeline.topic("quiet"), 2)).hasSize(2);
        assertThat(pipeline.awaitRecords(pipeline.name() + "x.public.quiet", 2)).hasSize(2);
    }

    @Test
    void retentionKeepsAReplayPossibleAndAnOffsetBeyondItStopsTheTask() {
        pipeline.startStreaming(Map.of("snapshot.mode", "no_data"));
        db.execute("INSERT INTO t VALUES (1), (2)");
        TopicRecord first = pipeline.awaitRecords(topic, 2).get(0);
        awaitDelivered();
        pipeline.rewindSource(first);
        pipeline.awaitRecords(topic, 3);
        awaitEvents(2);

        pipeline.startSource(EAGER);
        awaitEvents(0);
        pipeline.rewindSource(first);

        assertThat(pipeline.sourceConnector().awaitFailure()).contains("have been pruned", "start_over");
        assertThat(db.value("SELECT open_gaps FROM slotless.connectors")).isEqualTo("1");
    }

    @Test
    void anEvictedTaskThatStartedLateRaisesNoAlarmAtTheNextRestart() {
        pipeline.startStreaming(EAGER);
        db.execute("INSERT INTO t VALUES (1)");
        awaitEvents(0);
        // What its start leaves behind: a higher run, standing on the offset of that moment.
        db.execute("UPDATE slotless.cdc_readers SET run = run + 1", "SELECT slotless.resnapshot('public.t')");
        pipeline.awaitRecords(topic, 2);
        db.execute("INSERT INTO t VALUES (2)");
        awaitEvents(0);

        pipeline.sourceConnector().restart();
        db.execute("INSERT INTO t VALUES (3)");

        assertThat(pipeline.awaitRecords(topic, 4)).extracting(TopicRecord::op).containsExactly("c", "r", "c", "c");
    }

    @Test
    void aLongTransactionKeepsOnlyItsOwnSegmentAndCostsAnIdlePollNothing() throws Exception {
        pipeline.startStreaming(EAGER);
        try (Connection open = db.connect()) {
            Sql.script(open, "BEGIN; INSERT INTO quiet SELECT generate_series(1, 6000)");
            pipeline.await(() -> assertThat(db.value("SELECT last_value FROM slotless.current_segment"))
                    .isNotEqualTo("1"));
            db.execute("INSERT INTO t VALUES (0)");
            awaitEvents(0);
            long before = pagesForAnIdlePoll();
            db.execute("INSERT INTO t SELECT generate_series(1, 12000)");
            awaitEvents(0);

            // The 18,000 rows fill over 200 pages.
            assertThat(pagesForAnIdlePoll()).isLessThan(before + 50);
            Sql.script(open, "COMMIT");
        }
        awaitEvents(0);
        assertThat(pipeline.records(pipeline.topic("quiet"))).hasSize(6000);
        assertThat(db.value("SELECT count(*) FROM slotless.cdc_windows")).isEqualTo("1");
    }

    /** A poll and a pruning pass, measured in their second run, when the catalog is cached. */
    private long pagesForAnIdlePoll() throws Exception {
        String poll = """
                EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON)
                SELECT slotless.prune(reader_id, 0, 5000), (SELECT count(*) FROM slotless.next_window(reader_id, first_window, NULL))
                FROM slotless.cdc_readers""";
        try (Connection connection = db.connect()) {
            Sql.script(connection, poll);
            List<String> plan = Sql.list(connection, poll, row -> row.getString(1));
            return Long.parseLong(plan.get(0).replaceFirst("(?s).*?\"Shared Hit Blocks\": (\\d+).*", "$1"));
        }
    }
}
