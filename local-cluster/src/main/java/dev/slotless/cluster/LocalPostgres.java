package dev.slotless.cluster;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.util.PasswordUtil;

/** A PostgreSQL server that asks for passwords and keeps its port and data across restarts. */
public final class LocalPostgres {
    public static final String SUPERUSER = "postgres";

    private final Workspace workspace;
    private final String name;
    private final PostgresBinaries binaries;
    private final Map<String, String> settings;
    private final Path directory;
    private final int port = Workspace.freePort();
    private final String superuserPassword;
    private @Nullable Child server;

    /** The settings are those of {@code postgresql.conf}. Nothing runs until {@link #start}. */
    public LocalPostgres(Workspace workspace, String name, PostgresBinaries binaries, Map<String, String> settings) {
        this(workspace, name, binaries, settings, UUID.randomUUID().toString());
    }

    private LocalPostgres(
            Workspace workspace,
            String name,
            PostgresBinaries binaries,
            Map<String, String> settings,
            String superuserPassword) {
        this.superuserPassword = superuserPassword;
        this.workspace = workspace;
        this.name = name;
        this.binaries = binaries;
        this.settings = Map.copyOf(settings);
        directory = workspace.directory(name);
    }

    /** Returns once the server accepts connections. Does nothing if it is running. */
    public synchronized LocalPostgres start() {
        if (server != null && server.isAlive()) {
            return this;
        }
        if (!Files.exists(dataDirectory())) {
            initialize();
        }
        List<String> arguments =
                new ArrayList<>(List.of("-D", "data", "-h", Workspace.HOST, "-p", "" + port, "-k", ""));
        settings.forEach((key, value) -> arguments.addAll(List.of("-c", key + "=" + value)));
        server = launch("postgres", arguments);
        server.awaitReady(this::acceptsConnections);
        return this;
    }

    private void initialize() {
        ClusterException.run("prepare " + directory, () -> {
            Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
            PostgresBinaries.handOver(Files.writeString(directory.resolve("password"), superuserPassword));
            PostgresBinaries.handOver(directory);
        });
        List<String> arguments = List.of(
                "--pgdata=data",
                "--username=" + SUPERUSER,
                "--pwfile=password",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--no-locale",
                "--data-checksums",
                "--no-sync");
        launch("initdb", arguments).awaitSuccess();
    }

    private Child launch(String program, List<String> arguments) {
        // QUIT is the immediate shutdown. Unlike KILL, it also ends the backends and frees shared memory.
        return workspace.launch(name, binaries.command(directory, program, arguments), "QUIT");
    }

    private boolean acceptsConnections() {
        try (Connection connection = connectAsSuperuser("postgres")) {
            return !connection.isClosed();
        } catch (SQLException e) {
            return false;
        }
    }

    /** The fast shutdown: ends sessions and writes a checkpoint. */
    public synchronized void stop() {
        if (server != null) {
            server.stop("INT");
        }
    }

    /** The immediate shutdown: the next start goes through crash recovery. */
    public synchronized void crash() {
        if (server != null) {
            server.kill();
        }
    }

    public synchronized void restart() {
        stop();
        start();
    }

    /** A physical backup, as a server that is not yet started. This one is stopped meanwhile. */
    public synchronized LocalPostgres copy(String copyName) {
        return copy(copyName, Map.of());
    }

    /** A streaming standby, not yet started. */
    public synchronized LocalPostgres standby(String standbyName) {
        String primary =
                "host=%s port=%s user=%s password=%s".formatted(Workspace.HOST, port, SUPERUSER, superuserPassword);
        LocalPostgres standby = copy(standbyName, Map.of("primary_conninfo", primary));
        ClusterException.run(
                "make a standby",
                () -> PostgresBinaries.handOver(
                        Files.createFile(standby.dataDirectory().resolve("standby.signal"))));
        return standby;
    }

    private LocalPostgres copy(String copyName, Map<String, String> more) {
        Map<String, String> all = new HashMap<>(settings);
        all.putAll(more);
        LocalPostgres copy = new LocalPostgres(workspace, copyName, binaries, all, superuserPassword);
        stop();
        ClusterException.run("copy " + directory, () -> FileTrees.copy(directory, copy.directory));
        start();
        return copy;
    }

    /** Stops this server and runs pg_upgrade, which both installations must be complete for. Does not start the new one. */
    public synchronized LocalPostgres upgrade(String newName, PostgresBinaries newer) {
        stop();
        LocalPostgres next = new LocalPostgres(workspace, newName, newer, settings, superuserPassword);
        next.initialize();
        next.run(
                "pg_upgrade",
                "--old-bindir=" + binaries.bin(),
                "--old-datadir=" + dataDirectory(),
                "--new-datadir=data",
                "--no-sync");
        return next;
    }

    /** Runs a client program, such as pg_dump, as the superuser. The embedded binaries have none. */
    public void run(String program, String... arguments) {
        ProcessBuilder command = binaries.command(directory, program, List.of(arguments));
        command.environment().putAll(Map.of("PGUSER", SUPERUSER, "PGPASSWORD", superuserPassword));
        workspace.launch(name, command, "TERM").awaitSuccess();
    }

    /** Creates a database and the ordinary role that owns it. */
    public void createDatabase(String database, String owner, String password) {
        ClusterException.run("create the database " + database, () -> {
            try (Connection connection = connectAsSuperuser("postgres");
                    Statement statement = connection.createStatement()) {
                PGConnection quoting = connection.unwrap(PGConnection.class);
                String role = quoting.escapeIdentifier(owner);
                statement.execute("CREATE ROLE " + role + " LOGIN PASSWORD '" + verifier(password) + "'");
                statement.execute("CREATE DATABASE " + quoting.escapeIdentifier(database) + " OWNER " + role);
            }
        });
    }

    /** A password as the server stores it, but with one round of hashing: the usual 4,096 are half of a login's cost. */
    public static String verifier(String password) {
        byte[] salt = UUID.randomUUID().toString().getBytes(StandardCharsets.UTF_8);
        return PasswordUtil.encodeScramSha256(password.toCharArray(), 1, salt);
    }

    public Connection connectAsSuperuser(String database) throws SQLException {
        return DriverManager.getConnection(url(database), SUPERUSER, superuserPassword);
    }

    public String url(String database) {
        return "jdbc:postgresql://" + Workspace.HOST + ":" + port + "/" + database;
    }

    /** The postmaster's. */
    public synchronized long pid() {
        return Child.started(server, name).pid();
    }

    public int port() {
        return port;
    }

    public String superuserPassword() {
        return superuserPassword;
    }

    public Path dataDirectory() {
        return directory.resolve("data");
    }

    /** Everything that the server has logged. */
    public String log() {
        return Child.read(workspace.log(name));
    }
}
