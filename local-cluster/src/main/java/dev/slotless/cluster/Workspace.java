package dev.slotless.cluster;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Owns the files and processes of a local cluster. Closing it, or the end of the JVM, leaves only the logs. */
public final class Workspace implements AutoCloseable {
    /** The only address that the servers listen on. */
    public static final String HOST = "127.0.0.1";

    private static final Set<Integer> PORTS_GIVEN = ConcurrentHashMap.newKeySet();

    private final Path data;
    private final Path logs;
    private final Deque<Child> children = new ArrayDeque<>();
    private boolean closed;

    private Workspace(Path data, Path logs) {
        this.data = data;
        this.logs = logs;
    }

    /** Empties {@code logs}, where each server then writes {@code <name>.log}. */
    public static Workspace create(Path logs) {
        Workspace workspace = ClusterException.call("create the cluster's directories", () -> {
            FileTrees.delete(logs);
            Path data = Files.createTempDirectory("slotless-");
            // Under root, PostgreSQL runs as another user, who must be able to reach its own directory.
            Files.setPosixFilePermissions(data, PosixFilePermissions.fromString("rwx--x--x"));
            return new Workspace(data, Files.createDirectories(logs));
        });
        Runtime.getRuntime().addShutdownHook(new Thread(workspace::close, "slotless-cluster-cleanup"));
        return workspace;
    }

    public Path logs() {
        return logs;
    }

    /** A new directory that is deleted with the workspace. */
    public synchronized Path directory(String name) {
        requireOpen();
        return ClusterException.call("create a directory for " + name, () -> Files.createDirectory(data.resolve(name)));
    }

    /** Below the range of outgoing connections, so that none takes the port while its server is down. */
    public static int freePort() {
        for (int attempt = 0; attempt < 1000; attempt++) {
            int port = ThreadLocalRandom.current().nextInt(15_000, 32_000);
            if (PORTS_GIVEN.add(port) && isFree(port)) {
                return port;
            }
        }
        throw new ClusterException("Found no free port on " + HOST);
    }

    private static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException e) {
            return false;
        }
    }

    /** A new directory with the files of a zip archive. */
    public Path unpack(String name, Path archive) {
        Path directory = directory(name);
        ClusterException.run("unpack " + archive, () -> FileTrees.unzip(archive, directory));
        return directory;
    }

    /** Unpacks the command line's archive, and returns its script. */
    public Path unpackCommandLine(String name, Path archive) {
        String top = archive.getFileName().toString().replaceFirst("\\.zip$", "");
        return unpack(name, archive).resolve(top).resolve("bin/slotless");
    }

    Path log(String name) {
        return logs.resolve(name + ".log");
    }

    synchronized Child launch(String name, ProcessBuilder command, String killSignal) {
        requireOpen();
        Child child = ClusterException.call("start " + name, () -> new Child(name, command, log(name), killSignal));
        children.push(child);
        return child;
    }

    private void requireOpen() {
        if (closed) {
            throw new ClusterException("The local cluster has been shut down");
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        while (!children.isEmpty()) {
            children.pop().kill();
        }
        ClusterException.run("delete " + data, () -> FileTrees.delete(data));
    }
}
