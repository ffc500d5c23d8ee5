package dev.slotless.cluster;

import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A stock distributed Connect worker that sees our connectors only through {@code plugin.path}. */
public final class LocalWorker {
    private static final String SETTINGS = "worker.properties";

    private final Workspace workspace;
    private final String name;
    private final ServerOptions options;
    private final Path directory;
    private final Path unpacked;
    private final ConnectClient client;
    private final LogEntries entries;
    private @Nullable Child server;

    /**
     * Nothing runs until {@link #start}.
     *
     * @param group workers of the same group form one Connect cluster
     * @param plugins zip archives to unpack, and directories of plugins to add to {@code plugin.path} as they are
     */
    public LocalWorker(
            Workspace workspace,
            String name,
            String bootstrapServers,
            String group,
            List<Path> plugins,
            ServerOptions options) {
        this.workspace = workspace;
        this.name = name;
        this.options = options;
        entries = new LogEntries(workspace.log(name));
        directory = workspace.directory(name);
        unpacked = workspace.directory(name + "-plugins");
        client = new ConnectClient(URI.create("http://" + Workspace.HOST + ":" + Workspace.freePort()));
        Map<String, String> placement = Map.of(
                "bootstrap.servers",
                bootstrapServers,
                "listeners",
                client.address().toString(),
                "group.id",
                group,
                "config.storage.topic",
                group + "-configs",
                "offset.storage.topic",
                group + "-offsets",
                "status.storage.topic",
                group + "-status",
                "plugin.path",
                install(plugins));
        KafkaJvm.configure(directory, SETTINGS, List.of(placement, options.properties()));
    }

    private String install(List<Path> plugins) {
        List<String> pluginPath = new ArrayList<>(List.of(unpacked.toString()));
        for (Path plugin : plugins) {
            if (plugin.toString().endsWith(".zip")) {
                unpack(plugin);
            } else {
                pluginPath.add(plugin.toAbsolutePath().toString());
            }
        }
        return String.join(",", pluginPath);
    }

    private void unpack(Path archive) {
        ClusterException.run("unpack " + archive, () -> FileTrees.unzip(archive, unpacked));
    }

    /** Stops the worker, and puts these archives in the place of those that it has. */
    public synchronized LocalWorker replacePlugins(List<Path> archives) {
        stop();
        ClusterException.run("delete " + unpacked, () -> FileTrees.delete(unpacked));
        archives.forEach(this::unpack);
        return this;
    }

    /** Returns once the worker has joined its group. Does nothing if it is running. */
    public synchronized LocalWorker start() {
        launch().awaitReady(client::isReady);
        return this;
    }

    /** Starts the broker too, while the worker loads its plugins. */
    public synchronized LocalWorker startWith(LocalKafka kafka) {
        launch();
        kafka.start();
        return start();
    }

    private Child launch() {
        if (server == null || !server.isAlive()) {
            String main = "org.apache.kafka.connect.cli.ConnectDistributed";
            server = workspace.launch(name, KafkaJvm.command(directory, options, main, SETTINGS), "KILL");
        }
        return server;
    }

    /** A graceful shutdown, which stops tasks and commits their offsets. */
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

    /** Halts every thread and leaves the connections open, as a long pause of the JVM or its host does. */
    public synchronized void freeze() {
        started().signal("STOP");
    }

    public synchronized void thaw() {
        started().signal("CONT");
    }

    public synchronized long pid() {
        return started().pid();
    }

    private Child started() {
        return Child.started(server, name);
    }

    public ConnectClient client() {
        return client;
    }

    /** The first lines of the log's entries that have a text. */
    public List<String> logEntriesWith(String text) {
        return entries.containing(text);
    }

    /** Everything that the worker has logged, across restarts. */
    public String log() {
        return Child.read(workspace.log(name));
    }
}
