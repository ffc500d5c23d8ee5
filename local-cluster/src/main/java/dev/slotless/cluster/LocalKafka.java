package dev.slotless.cluster;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** A single KRaft broker that keeps its port and data across restarts. */
public final class LocalKafka {
    private static final String SETTINGS = "broker.properties";

    private final Workspace workspace;
    private final String name;
    private final ServerOptions options;
    private final Path directory;
    private final int port = Workspace.freePort();
    private @Nullable Child server;

    /** Nothing runs until {@link #start}. */
    public LocalKafka(Workspace workspace, String name, ServerOptions options) {
        this.workspace = workspace;
        this.name = name;
        this.options = options;
        directory = workspace.directory(name);
        String controller = Workspace.HOST + ":" + Workspace.freePort();
        Map<String, String> placement = Map.of(
                "listeners", "PLAINTEXT://" + bootstrapServers() + ",CONTROLLER://" + controller,
                "advertised.listeners", "PLAINTEXT://" + bootstrapServers(),
                "controller.quorum.voters", "1@" + controller,
                "log.dirs", directory.resolve("data").toString());
        KafkaJvm.configure(directory, SETTINGS, List.of(placement, options.properties()));
    }

    /** Returns once the broker accepts connections. Does nothing if it is running. */
    public synchronized LocalKafka start() {
        if (server != null && server.isAlive()) {
            return this;
        }
        if (!Files.exists(directory.resolve("data"))) {
            launch("kafka.tools.StorageTool", "format", "--config", SETTINGS, "--cluster-id=" + Uuid.randomUuid())
                    .awaitSuccess();
        }
        server = launch("kafka.Kafka", SETTINGS);
        server.awaitReady(this::acceptsConnections);
        return this;
    }

    private Child launch(String... mainClassAndArguments) {
        return workspace.launch(name, KafkaJvm.command(directory, options, mainClassAndArguments), "KILL");
    }

    private boolean acceptsConnections() {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException e) {
            return false;
        }
    }

    /** A controlled shutdown. */
    public synchronized void stop() {
        if (server != null) {
            server.stop("TERM");
        }
    }

    /** {@code kill -9}. */
    public synchronized void kill() {
        if (server != null) {
            server.kill();
        }
    }

    public synchronized long pid() {
        return Child.started(server, name).pid();
    }

    public String bootstrapServers() {
        return Workspace.HOST + ":" + port;
    }
}
