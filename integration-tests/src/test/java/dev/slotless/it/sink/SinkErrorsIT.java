package dev.slotless.it.sink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestConnector;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.jdbc.Sql;
import dev.slotless.sink.postgres.Destination;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SinkErrorsIT extends SinkTestBase {
    private final TestConnector sink = pipeline.sinkConnector();

    @Test
    void eachRefusalNamesItsRecordAndRemedyButNoValue() {
        pipeline.useCluster();
        Feed feed = Feed.keyed(pipeline, "t", "id", "v").create(1, "1").create(2, "private value");
        String record = "topic " + feed.topic() + ", partition 0, offset ";

        pipeline.startSink();
        assertThat(sink.awaitFailure()).contains(record + "0 to table public.t", "does not exist", "table.name.format");

        assertThat(failureAfter("CREATE TABLE t (id int PRIMARY KEY)")).contains("ADD COLUMN \"v\" text;");
        assertThat(failureAfter("ALTER TABLE t ADD v int"))
                .contains(record + "1 to table public.t", "column \"v\"", "22P02");
        assertThat(failureAfter("CREATE DOMAIN short AS varchar(3); ALTER TABLE t ALTER v TYPE short"))
                .contains(record + "1", "column \"v\"", "too long");
        assertThat(failureAfter("ALTER TABLE t ALTER v TYPE text, ADD parent int REFERENCES t INITIALLY DEFERRED;"
                        + "ALTER TABLE t ALTER parent SET DEFAULT 9"))
                .contains(record + "1", "t_parent_fkey");
        assertThat(destination.rows(ROWS)).containsExactly("1|1");
        assertThat(Stack.worker().log()).doesNotContain("private value", Stack.PASSWORD);

        destination.execute("ALTER TABLE t DROP parent");
        sink.restart();
        assertApplied("1|1", "2|private value");
    }

    @Test
    void validationNamesTheKeyAtFault() throws Exception {
        pipeline.useCluster();
        int closedPort;
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            closedPort = socket.getLocalPort();
        }
        Map<String, String> bad = Map.of(
                "connection.url", "jdbc:postgresql://127.0.0.1:" + closedPort + "/nowhere",
                "connection.password", "wrong",
                "table.name.format", "${tabel}",
                "apply.mode", "sideways",
                "batch.size", "0");

        bad.forEach(
                (key, value) -> assertThat(sink.validate(Map.of(key, value))).containsOnlyKeys(key));
        assertThat(sink.validate(Map.of("connection.url", "postgres://u:secret@127.0.0.1/db")))
                .hasEntrySatisfying("connection.url", error -> assertThat(error).doesNotContain("secret"));
        assertThat(sink.validate(Map.of("connection.sslmode", "require")))
                .hasEntrySatisfying("connection.url", error -> assertThat(error).contains("SSL"));
        assertThat(sink.validate(Map.of("connection.password", "${env:DB_PASSWORD}")))
                .isEmpty();
        assertThat(destination.value("SELECT to_regclass('cdc_checkpoint')")).isEqualTo("NULL");
    }

    @Test
    void aRoleNeedsOnlyTheGrantsThatValidationAsksFor() {
        destination.execute(KEYED_TABLE);
        destination.asSuperuser().execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC");
        Feed feed = Feed.keyed(pipeline, "t", "id", "v").create(1, "a");
        feed.generation(1L).truncate().create(2, "a");
        TestDatabase role = destination.asNewRole();
        Map<String, String> settings = Map.of("connection.username", role.user(), "topics", feed.topic());
        assertThat(sink.validate(settings).get("connection.username")).contains("CREATE on schema public");

        destination.asSuperuser().execute(Sql.resource(Destination.class, "tables.sql"));
        String error = sink.validate(settings).get("connection.username");
        assertThat(error).contains("UPDATE ON cdc_checkpoint", "UPDATE ON cdc_generation", "DELETE ON t");
        destination.asSuperuser().execute(error.substring(error.indexOf("GRANT")));

        pipeline.startSink(settings);
        assertApplied("2|a");
    }

    private String failureAfter(String script) {
        destination.execute(script);
        sink.restart();
        return sink.awaitFailure();
    }
}
