package dev.slotless.it.harness;

import dev.slotless.cluster.LocalPostgres;
import dev.slotless.cluster.Workspace;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;

/**
 * A fresh database, seen as the ordinary role that owns it. Every call has a session of its own; use {@link #connect}
 * to hold a transaction open.
 */
public final class TestDatabase implements AutoCloseable {
    private final LocalPostgres server;
    private final String name;
    private final String user;
    private final String password;

    private TestDatabase(LocalPostgres server, String name, String user, String password) {
        this.server = server;
        this.name = name;
        this.user = user;
        this.password = password;
    }

    /** On the shared source server. */
    public static TestDatabase create() {
        return create(Stack.sourceServer());
    }

    public static TestDatabase create(LocalPostgres server) {
        String name = Stack.uniqueName("db");
        server.createDatabase(name, name + "_owner", Stack.PASSWORD);
        return new TestDatabase(server, name, name + "_owner", Stack.PASSWORD);
    }

    /** The same database and role, on a copy of its server. */
    public TestDatabase on(LocalPostgres other) {
        return new TestDatabase(other, name, user, password);
    }

    /** The same database, seen as the superuser. */
    public TestDatabase asSuperuser() {
        return new TestDatabase(server, name, LocalPostgres.SUPERUSER, server.superuserPassword());
    }

    /** The same database, seen as a new role that has been granted nothing. */
    public TestDatabase asNewRole() {
        String role = Stack.uniqueName("role");
        asSuperuser()
                .execute("CREATE ROLE " + role + " LOGIN PASSWORD "
                        + Sql.literal(LocalPostgres.verifier(Stack.PASSWORD)));
        return new TestDatabase(server, name, role, Stack.PASSWORD);
    }

    /** In UTC. The driver would pass on this JVM's zone, which is an odd one for the sake of the tasks that run in it. */
    public Connection connect() throws SQLException {
        Connection connection = DriverManager.getConnection(url(), user, password);
        Sql.script(connection, "SET TimeZone = 'UTC'");
        return connection;
    }

    /** Each script, of one or more statements, is one transaction. They run in one session. */
    public void execute(String... scripts) {
        try (Connection connection = connect()) {
            for (String script : scripts) {
                Sql.script(connection, script);
            }
        } catch (SQLException e) {
            throw new UncheckedSqlException(e);
        }
    }

    /** Each row as its columns' text joined by {@code |}, with {@code NULL} for a null. */
    public List<String> rows(String query) {
        try (Connection connection = connect();
                Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(query)) {
            List<String> rows = new ArrayList<>();
            while (result.next()) {
                StringJoiner row = new StringJoiner("|");
                for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                    row.add(Objects.requireNonNullElse(result.getString(column), "NULL"));
                }
                rows.add(row.toString());
            }
            return rows;
        } catch (SQLException e) {
            throw new UncheckedSqlException(e);
        }
    }

    /** The only row of a query. */
    public String value(String query) {
        List<String> rows = rows(query);
        if (rows.size() != 1) {
            throw new AssertionError("Expected one row but got " + rows.size() + " from " + query);
        }
        return rows.get(0);
    }

    /** Every row's text, sorted. The table is named as in SQL. */
    public List<String> contents(String table) {
        return rows("SELECT ROW(r.*)::text COLLATE \"C\" FROM " + table + " r ORDER BY 1");
    }

    /** The source connector's keys for this database and role, in a map that can be changed. */
    public Map<String, String> sourceConnection() {
        return new HashMap<>(Map.of(
                "database.hostname", Workspace.HOST,
                "database.port", Integer.toString(Matrix.port(server)),
                "database.dbname", name,
                "database.user", user,
                "database.password", password));
    }

    /** The sink connector's keys for this database and role, in a map that can be changed. */
    public Map<String, String> sinkConnection() {
        String url = "jdbc:postgresql://" + Workspace.HOST + ":" + Matrix.port(server) + "/" + name;
        return new HashMap<>(
                Map.of("connection.url", url, "connection.username", user, "connection.password", password));
    }

    public LocalPostgres server() {
        return server;
    }

    public String name() {
        return name;
    }

    public String url() {
        return server.url(name);
    }

    public String user() {
        return user;
    }

    public String password() {
        return password;
    }

    /** Drops the database, whoever is connected. */
    @Override
    public void close() {
        try (Connection connection = server.start().connectAsSuperuser("postgres")) {
            Sql.script(connection, "DROP DATABASE IF EXISTS " + name + " WITH (FORCE)");
        } catch (SQLException e) {
            throw new UncheckedSqlException(e);
        }
    }
}
