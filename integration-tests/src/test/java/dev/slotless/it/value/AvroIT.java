package dev.slotless.it.value;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.LocalRegistry;
import dev.slotless.it.harness.Matrix;
import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.value.Placeholder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Both connectors with Apicurio's Avro converter and registry. */
@Tag(Matrix.ONCE)
class AvroIT {
    @AutoClose
    private static final LocalRegistry REGISTRY = new LocalRegistry(Stack.WORKSPACE, "registry");

    @AutoClose
    private final TestPipeline pipeline = new TestPipeline();

    @Test
    void everyTypeArrivesAndANullStaysNullAndAColumnCanBeAdded() {
        pipeline.both(AllTypes.SCHEMA, "CREATE TABLE d (id int PRIMARY KEY, n int DEFAULT 9)");
        pipeline.source().execute(AllTypes.ROWS, "INSERT INTO d VALUES (1, NULL)");
        pipeline.startSource(avro());
        pipeline.startSink(avro());
        pipeline.awaitEqual("alltypes", "d");
        assertThat(Stack.topics().read(pipeline.topic("d")))
                .as("an Avro value names no field")
                .isNotEmpty()
                .allSatisfy(record -> assertThat(record.value()).asString().doesNotContain("after"));

        pipeline.source()
                .execute(
                        "UPDATE alltypes SET id = id + 10",
                        AllTypes.ROWS,
                        "DELETE FROM alltypes WHERE id = 12",
                        "INSERT INTO d VALUES (2, NULL)");
        pipeline.both("ALTER TABLE d ADD COLUMN added numeric(5,2)");
        pipeline.source().execute("INSERT INTO d VALUES (3, NULL, 1.5)");

        pipeline.awaitEqual("alltypes", "d");
        pipeline.awaitRows("SELECT id, added FROM d WHERE n IS NULL AND added IS NOT NULL", "3|1.50");
    }

    @Test
    void namesThatAvroForbidsArriveAsTheyWere() {
        String table = "\"2 odd-names\"";
        pipeline.both("CREATE TABLE " + table + " (\"the key\" int PRIMARY KEY, \"1st\" text, \"größe €\" interval)");
        pipeline.source().execute("INSERT INTO " + table + " VALUES (1, 'a', '1 mon'), (2, 'b', NULL)");
        Map<String, String> adjusted = avro();
        adjusted.put("field.name.adjustment.mode", "avro");
        adjusted.put("schema.name.adjustment.mode", "avro");
        pipeline.startSource(adjusted);
        pipeline.startSink(avro());
        pipeline.awaitEqual(table);

        pipeline.source()
                .execute(
                        "UPDATE " + table + " SET \"größe €\" = '2 days' WHERE \"the key\" = 2",
                        "DELETE FROM " + table + " WHERE \"the key\" = 1");

        pipeline.awaitEqual(table);
    }

    @Test
    void anOmittedValueIsKeptUnderAnAdjustedName() {
        pipeline.both("CREATE TABLE t (id int PRIMARY KEY, n int, \"the body\" text NOT NULL, \"a note\" text)");
        pipeline.source()
                .execute("INSERT INTO t SELECT 1, 0, string_agg(md5(i::text), '') FROM generate_series(1, 200) i");
        Map<String, String> settings = avro();
        settings.put("field.name.adjustment.mode", "avro");
        settings.put("schema.name.adjustment.mode", "avro");
        settings.put("large.values", "changed");
        pipeline.startSource(settings);
        pipeline.startSink(avro());
        pipeline.awaitEqual("t");

        pipeline.source().execute("UPDATE t SET n = 1, \"a note\" = '" + Placeholder.DEFAULT + "'");

        pipeline.awaitEqual("t");
        assertThat(Stack.topics().read(pipeline.topic("t")).get(1).value()).hasSizeLessThan(2000);
    }

    private static Map<String, String> avro() {
        Map<String, String> settings = new HashMap<>();
        for (String converter : List.of("key.converter", "value.converter")) {
            settings.put(converter, "io.apicurio.registry.utils.converter.AvroConverter");
            settings.put(converter + ".apicurio.registry.url", REGISTRY.awaitUrl());
            settings.put(converter + ".apicurio.registry.auto-register", "true");
        }
        return settings;
    }
}
