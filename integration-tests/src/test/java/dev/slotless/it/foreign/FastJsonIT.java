package dev.slotless.it.foreign;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.LocalPostgres;
import dev.slotless.cluster.PostgresBinaries;
import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestDatabase;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

/** Our converter in a worker that finds it in both archives, for a connector of ours and one of another plugin. */
class FastJsonIT extends DebeziumTestBase {
    private static final LocalPostgres SERVER = new LocalPostgres(
            Stack.WORKSPACE,
            "fast-json",
            PostgresBinaries.configured(),
            Map.of("fsync", "off", "wal_level", "logical"));
    private static final String TABLE =
            "CREATE TABLE t (id int PRIMARY KEY, name text, pay numeric(10,2), ratio double precision)";

    @AfterAll
    static void stopServer() {
        SERVER.crash();
    }

    @Test
    void debeziumWritesWithItAndTheSinkReadsEvenNaN() {
        pipeline.useCluster();
        TestDatabase source = TestDatabase.create(SERVER.start()).asSuperuser();
        source.execute(TABLE, "INSERT INTO t VALUES (1, 'Zoë', 12.50, 'NaN'), (2, NULL, NULL, '-Infinity')");
        destination.execute(TABLE);
        Map<String, String> settings = source.sourceConnection();
        settings.put("plugin.name", "pgoutput");

        pipeline.startSource(converting(debezium("io.debezium.connector.postgresql.PostgresConnector", settings)));
        assertThat(pipeline.awaitRecords(pipeline.topic("t"), 2)
                        .get(0)
                        .headers()
                        .values())
                .isNotEmpty()
                .allMatch(header -> header.startsWith("{\"schema\":"));
        pipeline.startSink(converting(Map.of()));

        pipeline.awaitRows("SELECT t::text FROM t ORDER BY id", "(1,Zoë,12.50,NaN)", "(2,,,-Infinity)");
    }

    private static Map<String, String> converting(Map<String, String> settings) {
        Map<String, String> all = new HashMap<>(settings);
        all.put("key.converter", "dev.slotless.json.FastJsonConverter");
        all.put("value.converter", "dev.slotless.json.FastJsonConverter");
        all.put("header.converter", "dev.slotless.json.FastJsonConverter");
        return all;
    }
}
