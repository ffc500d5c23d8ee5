package dev.slotless.it.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.slotless.it.harness.TestConnector;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A source whose past is gone, or whose offset is changed. */
class StartOverIT {
    private static final String GAPS = "SELECT table_name, remedy FROM slotless.cdc_gaps ORDER BY gap_id";

    @AutoClose
    private final TestPipeline pipeline = TestPipeline.inProcess();

    private final TestDatabase db = pipeline.source();
    private final TestConnector source = pipeline.sourceConnector();

    @BeforeEach
    void createTable() {
        pipeline.both("CREATE TABLE t (id int PRIMARY KEY)");
        db.execute("INSERT INTO t SELECT generate_series(1, 6)");
    }

    private void start(Map<String, String> settings) {
        pipeline.createTopic(pipeline.topic("t"), 2);
        pipeline.startStreaming(settings);
        pipeline.startSink();
        pipeline.awaitEqual("t");
    }

    @Test
    void aDroppedSchemaStopsTheTaskAndTheRemedyRemovesLeftoverRows() {
        start(Map.of());
        db.execute("DROP SCHEMA slotless CASCADE; DELETE FROM t WHERE id < 4; INSERT INTO t VALUES (7)");

        String remedy = "SELECT slotless.start_over('" + source.name() + "');";
        assertThat(source.awaitFailure()).contains("slotless schema was dropped", remedy);
        assertThat(db.rows(GAPS)).containsExactly("NULL|NULL");
        db.execute(remedy);
        source.restart();

        pipeline.awaitEqual("t");
        source.restart();
        db.execute("DELETE FROM t WHERE id = 4");
        pipeline.awaitEqual("t");
        assertThat(db.rows(GAPS)).containsExactly("NULL|start over");
    }

    @Test
    void whenNeededHealsByItselfAndUsersCanAskWithoutARestart() {
        start(Map.of("snapshot.mode", "when_needed"));

        db.execute("ALTER TABLE t DISABLE TRIGGER USER; DELETE FROM t WHERE id = 1; ALTER TABLE t ENABLE TRIGGER USER");
        pipeline.awaitEqual("t");
        assertThat(db.rows(GAPS)).containsExactly("public.t|clear");

        db.execute("DROP SCHEMA slotless CASCADE; DELETE FROM t WHERE id = 2");
        pipeline.awaitEqual("t");

        pipeline.destination().execute("DELETE FROM t WHERE id = 3");
        db.execute("SELECT slotless.resnapshot('public.t')");
        pipeline.awaitEqual("t");

        pipeline.destination().execute("INSERT INTO t VALUES (99)");
        db.execute("SELECT slotless.start_over('" + source.name() + "')");
        pipeline.awaitEqual("t");
    }

    @Test
    void aResetOffsetSnapshotsAgainUnderTheSameGenerationAndABadOneIsRefused() {
        pipeline.useCluster();
        start(Map.of("truncate.mode", "record", "retention.ms", "0"));
        db.execute("TRUNCATE t; INSERT INTO t VALUES (8)");
        pipeline.awaitEqual("t");
        pipeline.await(() ->
                assertThat(db.value("SELECT count(*) FROM slotless.cdc_events")).isEqualTo("0"));
        source.stop();

        JsonNode offsets = source.offsets();
        ((ObjectNode) offsets.findPath("offset")).put("position", "soon");
        assertThatThrownBy(() -> source.client().alterOffsets(source.name(), offsets))
                .hasMessageContaining("position");
        source.client().resetOffsets(source.name());
        pipeline.destination().execute("DELETE FROM t");
        source.resume();

        pipeline.awaitRows("TABLE t", "8");
    }

    @Test
    void aTaskThatOutlivesItsReplacementTakesItsSnapshotsUpWhereThatOneBegan() {
        start(Map.of());
        pipeline.await(() -> assertThat(db.value("SELECT run_offset ->> 'snapshots_done' FROM slotless.cdc_readers"))
                .isEqualTo("1"));

        // As if the rows had come behind those of a task that started without an offset, and then died.
        pipeline.destination().execute("DELETE FROM t");
        db.execute("UPDATE slotless.cdc_readers SET run = run + 1, run_offset = NULL");

        pipeline.awaitEqual("t");
    }

    @Test
    void snapshotProgressThatAnEvictedTaskStoredIsNotBelieved() {
        start(Map.of());
        source.stop();
        JsonNode evicted = source.offsets();
        source.resume();
        pipeline.await(() -> assertThat(source.log())
                .filteredOn(line -> line.contains("Streaming changes"))
                .hasSize(2));
        source.stop();

        // The first task claims a snapshot that never reached the sink, after the second has started.
        pipeline.destination().execute("DELETE FROM t");
        db.execute("SELECT slotless.resnapshot('public.t')");
        ((ObjectNode) evicted.findPath("offset")).put("snapshots_done", 2);
        source.alterOffsets(evicted);
        source.resume();

        pipeline.awaitEqual("t");
    }
}
