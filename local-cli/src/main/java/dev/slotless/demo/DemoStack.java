package dev.slotless.demo;

import dev.slotless.cli.terminal.Console;
import dev.slotless.cluster.Checkout;
import dev.slotless.cluster.ConnectClient;
import dev.slotless.cluster.LocalKafka;
import dev.slotless.cluster.LocalPostgres;
import dev.slotless.cluster.LocalWorker;
import dev.slotless.cluster.PostgresBinaries;
import dev.slotless.cluster.ServerOptions;
import dev.slotless.cluster.Topics;
import dev.slotless.cluster.Workspace;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;
import java.util.UUID;

/** The servers that {@code config/*.json} expects, as in {@code docker-compose.yml} but at local addresses. */
final class DemoStack implements AutoCloseable {
    private static final String USER = "cdc";
    private static final String SOURCE = "cdc_source";
    private static final String DESTINATION = "cdc_destination";

    private final String password = UUID.randomUUID().toString().substring(0, 13);
    private final LocalPostgres source;
    private final LocalPostgres destination;
    private final LocalKafka kafka;
    private final LocalWorker worker;
    private final Topics topics;

    DemoStack(Workspace workspace, PostgresBinaries binaries, Console console) {
        source = console.step("Starting the source PostgreSQL", () -> start(workspace, binaries, SOURCE));
        destination =
                console.step("Starting the destination PostgreSQL", () -> start(workspace, binaries, DESTINATION));
        kafka = new LocalKafka(workspace, "kafka", ServerOptions.QUICK_START);
        ServerOptions options = ServerOptions.QUICK_START.withEnvironment("DB_PASSWORD", password);
        worker = new LocalWorker(
                workspace, "worker", kafka.bootstrapServers(), "connect", Checkout.pluginArchives(), options);
        console.step("Starting Kafka and a Connect worker with both plugins", () -> worker.startWith(kafka));
        topics = new Topics(kafka.bootstrapServers());
    }

    private LocalPostgres start(Workspace workspace, PostgresBinaries binaries, String database) {
        LocalPostgres server = new LocalPostgres(workspace, database, binaries, Map.of()).start();
        server.createDatabase(database, USER, password);
        return server;
    }

    Connection connectToSource() throws SQLException {
        return DriverManager.getConnection(source.url(SOURCE), USER, password);
    }

    Connection connectToDestination() throws SQLException {
        return DriverManager.getConnection(destination.url(DESTINATION), USER, password);
    }

    /** What replaces the address in the source's configuration. */
    Map<String, String> sourceAddress() {
        return Map.of("database.hostname", Workspace.HOST, "database.port", Integer.toString(source.port()));
    }

    /** What replaces the address in the sink's configuration. */
    Map<String, String> destinationAddress() {
        return Map.of("connection.url", destination.url(DESTINATION));
    }

    ConnectClient connect() {
        return worker.client();
    }

    Topics topics() {
        return topics;
    }

    String directions() {
        return """
                Source       psql %s
                Destination  psql %s
                Kafka        %s
                Connect      curl '%s/connectors?expand=status'
                """.formatted(
                        uri(source, SOURCE),
                        uri(destination, DESTINATION),
                        kafka.bootstrapServers(),
                        connect().address());
    }

    private String uri(LocalPostgres server, String database) {
        return "postgresql://" + USER + ":" + password + "@" + Workspace.HOST + ":" + server.port() + "/" + database;
    }

    @Override
    public void close() {
        topics.close();
    }
}
