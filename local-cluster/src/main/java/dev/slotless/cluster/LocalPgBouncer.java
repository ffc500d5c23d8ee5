package dev.slotless.cluster;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;

/** PgBouncer in transaction mode, in front of every database and role of one server. */
public final class LocalPgBouncer {
    private static final String SETTINGS = """
            [databases]
            * = host=%1$s port=%2$s auth_user=%3$s

            [pgbouncer]
            listen_addr = %1$s
            listen_port = %4$s
            unix_socket_dir =
            auth_type = scram-sha-256
            auth_file = users
            pool_mode = transaction

            ; An idle pool hands the same session back, which would hide a reliance on its state.
            server_reset_query_always = 1
            server_round_robin = 1
            server_lifetime = 5

            ; Notice within a second that the server is back.
            server_login_retry = 1
            """;

    private final int port = Workspace.freePort();

    /** Returns once the pooler reaches the server, which must be running. It ends with the workspace. */
    public LocalPgBouncer(Workspace workspace, String name, Path program, LocalPostgres server) {
        Path directory = workspace.directory(name);
        String settings = SETTINGS.formatted(Workspace.HOST, server.port(), LocalPostgres.SUPERUSER, port);
        String users = "\"%s\" \"%s\"\n".formatted(LocalPostgres.SUPERUSER, server.superuserPassword());
        ClusterException.run("prepare " + directory, () -> {
            Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
            PostgresBinaries.handOver(Files.writeString(directory.resolve("pgbouncer.ini"), settings));
            PostgresBinaries.handOver(Files.writeString(directory.resolve("users"), users));
            PostgresBinaries.handOver(directory);
        });
        ProcessBuilder command = PostgresBinaries.unprivileged(directory, program, List.of("pgbouncer.ini"));
        workspace.launch(name, command, "KILL").awaitReady(() -> reaches(server));
    }

    private boolean reaches(LocalPostgres server) {
        try (Connection connection =
                DriverManager.getConnection(url("postgres"), LocalPostgres.SUPERUSER, server.superuserPassword())) {
            return connection.isValid(0);
        } catch (SQLException e) {
            return false;
        }
    }

    private String url(String database) {
        return "jdbc:postgresql://" + Workspace.HOST + ":" + port + "/" + database;
    }

    public int port() {
        return port;
    }
}
