package dev.slotless.it.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.Checkout;
import dev.slotless.cluster.LocalWorker;
import dev.slotless.cluster.ServerOptions;
import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.jdbc.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.testcontainers.kafka.KafkaContainer;
import org.testcontainers.lifecycle.Startables;
import org.testcontainers.postgresql.PostgreSQLContainer;

/** The worked example against the official images, with a local worker. Runs only with {@code -Pcontainers}. */
@Tag("containers")
class ContainersIT {
    @AutoClose
    private final KafkaContainer kafka = new KafkaContainer("apache/kafka:4.1.1");

    @AutoClose
    private final PostgreSQLContainer source = new PostgreSQLContainer("postgres:18");

    @AutoClose
    private final PostgreSQLContainer destination = new PostgreSQLContainer("postgres:18");

    @Test
    void employeesAreCopiedAndFollowed() throws IOException, SQLException {
        Startables.deepStart(kafka, source, destination).join();
        LocalWorker worker = new LocalWorker(
                        Stack.WORKSPACE,
                        "containers-worker",
                        kafka.getBootstrapServers(),
                        "containers",
                        Checkout.pluginArchives(),
                        ServerOptions.QUICK_START)
                .start();
        try (Connection from = source.createConnection("");
                Connection to = destination.createConnection("")) {
            Sql.script(from, Files.readString(Checkout.root().resolve("sql/example-source.sql")));
            Sql.script(to, Files.readString(Checkout.root().resolve("sql/example-destination.sql")));

            worker.client().put("source", sourceConfig());
            worker.client().put("sink", sinkConfig());
            awaitEqual(from, to);

            Sql.script(from, "UPDATE employees SET salary = 1.25 WHERE id = 1; DELETE FROM employees WHERE id = 2");
            awaitEqual(from, to);
        } finally {
            worker.kill();
        }
    }

    private Map<String, String> sourceConfig() {
        return Map.of(
                "connector.class",
                "dev.slotless.source.SlotlessSourceConnector",
                "database.url",
                source.getJdbcUrl(),
                "database.user",
                source.getUsername(),
                "database.password",
                source.getPassword(),
                "topic.prefix",
                "cdc",
                "table.include.list",
                "public.employees");
    }

    private Map<String, String> sinkConfig() {
        return Map.of(
                "connector.class", "dev.slotless.sink.SlotlessSinkConnector",
                "connection.url", destination.getJdbcUrl(),
                "connection.username", destination.getUsername(),
                "connection.password", destination.getPassword(),
                "topics", "cdc.public.employees");
    }

    private static void awaitEqual(Connection from, Connection to) {
        TestPipeline.patiently("equal tables")
                .untilAsserted(() -> assertThat(employees(to)).isEqualTo(employees(from)));
    }

    private static List<String> employees(Connection connection) throws SQLException {
        return Sql.list(connection, "SELECT e::text FROM employees e ORDER BY id", row -> row.getString(1));
    }
}
