package dev.slotless.it.debezium;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.it.harness.TopicRecord;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Debezium's settings, on our source. */
class SettingsIT {
    @AutoClose
    private final TestPipeline pipeline = TestPipeline.inProcess();

    private final TestDatabase db = pipeline.source();

    @Test
    void aDebeziumConfigurationShapesTheRecords() {
        db.execute("CREATE TABLE \"1st-t\" (id int PRIMARY KEY, \"net €\" numeric(6,2))");
        pipeline.startStreaming(Map.of(
                "decimal.handling.mode", "string",
                "tombstones.on.delete", "false",
                "skipped.operations", "U, t",
                "schema.name.adjustment.mode", "avro",
                "field.name.adjustment.mode", "avro_unicode",
                "heartbeat.interval.ms", "100",
                "time.precision.mode", "adaptive",
                "slot.name", "debezium",
                "plugin.name", "pgoutput"));
        db.execute("""
                INSERT INTO "1st-t" VALUES (1, 1.5), (2, NULL); UPDATE "1st-t" SET id = id;
                DELETE FROM "1st-t" WHERE id = 2; TRUNCATE "1st-t\"""");

        List<TopicRecord> records = pipeline.awaitRecords(pipeline.topic("1st-t"), 3);
        assertThat(records).extracting(TopicRecord::op).containsExactly("c", "c", "d");
        assertThat(records.get(2).source().path("marks").asText()).isEqualTo("tx_end,window_end");
        assertThat(records.get(0).after()).hasToString("{\"id\":1,\"net_u0020_u20ac\":\"1.50\"}");
        assertThat(records.get(0).valueSchema().path("name").asText())
                .isEqualTo(pipeline.name() + ".public._1st_t.Envelope");
        assertThat(pipeline.sourceConnector().log()).anyMatch(line -> line.contains("[plugin.name, slot.name]"));

        String heartbeats = "__debezium-heartbeat." + pipeline.name();
        TopicRecord heartbeat = pipeline.awaitRecords(
                        heartbeats, pipeline.records(heartbeats).size() + 2)
                .get(0);
        assertThat(heartbeat.key().path("serverName").asText()).isEqualTo(pipeline.name());
        assertThat(heartbeat.value().path("ts_ms").asLong()).isPositive();

        pipeline.sourceConnector().restart();
        db.execute("INSERT INTO \"1st-t\" VALUES (3)");
        assertThat(pipeline.awaitRecords(pipeline.topic("1st-t"), 4).get(3).key())
                .hasToString("{\"id\":3}");
    }

    @Test
    void settingsThatWouldChangeTheDataAreRefusedTogether() {
        db.execute("CREATE TABLE t (id int)");

        assertThat(pipeline.sourceConnector()
                        .validate(Map.of(
                                "column.mask.with.12.chars", "public.t.id",
                                "binary.handling.mode", "hex",
                                "hstore.handling.mode", " JSON ",
                                "publication.name", "all")))
                .containsOnlyKeys("column.mask.with.12.chars", "binary.handling.mode")
                .allSatisfy((key, error) -> assertThat(error).contains("does not support", "Remove it"));
    }
}
