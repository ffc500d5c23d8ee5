package dev.slotless.bench;

import dev.slotless.cli.terminal.CommandFailure;
import dev.slotless.cluster.LocalPostgres;
import dev.slotless.cluster.Wait;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** A fresh database and a superuser's session in it. Closing drops it. */
final class Database implements AutoCloseable {
    /** Work on the session. */
    @FunctionalInterface
    interface Work<T> {
        T on(Connection connection) throws SQLException;
    }

    final LocalPostgres server;
    final String name;
    private final Connection connection;

    private Database(LocalPostgres server, String name) throws SQLException {
        this.server = server;
        this.name = name;
        administer("CREATE DATABASE " + name);
        connection = server.connectAsSuperuser(name);
    }

    static Database create(LocalPostgres server, String name) {
        try {
            return new Database(server, name);
        } catch (SQLException e) {
            throw failure(name, e);
        }
    }

    /** Runs a statement in the server's {@code postgres} database. */
    void administer(String sql) {
        try (Connection admin = server.connectAsSuperuser("postgres");
                Statement statement = admin.createStatement()) {
            statement.execute(sql);
        } catch (SQLException e) {
            throw failure(name, e);
        }
    }

    <T> T with(Work<T> work) {
        try {
            return work.on(connection);
        } catch (SQLException e) {
            throw failure(name, e);
        }
    }

    void execute(String... statements) {
        for (String sql : statements) {
            with(session -> {
                try (Statement statement = session.createStatement()) {
                    return statement.execute(sql);
                }
            });
        }
    }

    /** The first column of each row. The driver keeps the plan of a query that is polled. */
    List<String> column(String query) {
        return with(session -> {
            try (PreparedStatement statement = session.prepareStatement(query);
                    ResultSet rows = statement.executeQuery()) {
                List<String> values = new ArrayList<>();
                while (rows.next()) {
                    values.add(rows.getString(1));
                }
                return values;
            }
        });
    }

    String text(String query) {
        return column(query).get(0);
    }

    boolean finds(String query) {
        return !column(query).isEmpty();
    }

    private static CommandFailure failure(String name, SQLException e) {
        return new CommandFailure("In database " + name + ": " + e.getMessage());
    }

    @Override
    public void close() {
        // A replication slot that is in use prevents the drop.
        Wait.until(
                "the slot of " + name + " to be released",
                () -> !finds("SELECT 1 FROM pg_replication_slots WHERE active AND database = current_database()"));
        with(session -> {
            session.close();
            return true;
        });
        administer("DROP DATABASE " + name + " WITH (FORCE)");
    }
}
