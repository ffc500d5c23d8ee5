package dev.slotless.it.value;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.TestPipeline;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Both connectors with {@code JsonConverter} and {@code schemas.enable=false}. */
class SchemalessIT {
    @AutoClose
    private final TestPipeline pipeline = TestPipeline.inProcess();

    @Test
    void everyTypeArrivesOnceTheSettingsSayWhatTheColumnsCannot() {
        pipeline.useCluster();
        pipeline.both(
                AllTypes.SCHEMA,
                "CREATE TABLE d (id int PRIMARY KEY, n int DEFAULT 9)",
                "CREATE DOMAIN moment AS timestamp(3); CREATE DOMAIN moments AS moment[]",
                "CREATE TABLE keyless (at moments, t time(0))");
        pipeline.source().execute(AllTypes.ROWS, "INSERT INTO d VALUES (1, NULL)");
        pipeline.startSource(schemaless(Map.of()));

        assertThat(pipeline.startSink(schemaless(Map.of())).awaitFailure())
                .contains("Column 'c_num_s'", "schemaless.decimal.format", "decimal.handling.mode=string");
        assertThat(pipeline.startSink(schemaless(Map.of("schemaless.decimal.format", "base64")))
                        .awaitFailure())
                .contains("Column 'c_ts'", "schemaless.time.unit");
        pipeline.startSink(schemaless(Map.of(
                "schemaless.decimal.format", "base64", "schemaless.time.unit", "column", "schema.evolution", "full")));
        pipeline.awaitEqual("alltypes", "d");

        pipeline.source()
                .execute(
                        "UPDATE alltypes SET id = id + 10",
                        AllTypes.ROWS,
                        "DELETE FROM alltypes WHERE id = 12",
                        "TRUNCATE d",
                        "INSERT INTO d VALUES (2, NULL)",
                        "INSERT INTO keyless SELECT '{2024-02-29 12:34:56.789,NULL}', '12:00' FROM generate_series(1, 2)",
                        "UPDATE keyless SET t = '13:00' WHERE ctid = '(0,1)'");
        pipeline.awaitEqual("alltypes", "d", "keyless");
        assertThat(pipeline.destination().value("SELECT pg_typeof(n) FROM d"))
                .as("evolution retypes nothing")
                .isEqualTo("integer");
    }

    @Test
    void aMissingTableOrColumnOrARoundedDecimalStopsTheSink() {
        pipeline.source()
                .execute(
                        "CREATE TABLE t (id int PRIMARY KEY, amount numeric(20,2))",
                        "INSERT INTO t VALUES (1, 123456789012345678.91)");
        pipeline.startSource(schemaless(Map.of("value.converter.decimal.format", "NUMERIC")));

        assertThat(pipeline.startSink(schemaless(Map.of("schema.evolution", "basic")))
                        .awaitFailure())
                .contains("The table does not exist", "the sink cannot create it");

        pipeline.destination().execute("CREATE TABLE t (id int PRIMARY KEY)");
        pipeline.sinkConnector().restart();
        assertThat(pipeline.sinkConnector().awaitFailure()).contains("[amount]", "the sink cannot create them");

        pipeline.destination().execute("ALTER TABLE t ADD COLUMN amount numeric(20,2)");
        pipeline.sinkConnector().restart();
        assertThat(pipeline.sinkConnector().awaitFailure())
                .contains("Column 'amount'", "lost digits", "decimal.handling.mode=string")
                .doesNotContain("2345678");
        assertThat(pipeline.destination().contents("t")).isEmpty();
    }

    private static Map<String, String> schemaless(Map<String, String> more) {
        Map<String, String> settings = new HashMap<>(more);
        for (String converter : List.of("key.converter", "value.converter")) {
            settings.put(converter, "org.apache.kafka.connect.json.JsonConverter");
            settings.put(converter + ".schemas.enable", "false");
        }
        return settings;
    }
}
