package dev.slotless.it.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.jdbc.Sql;
import java.io.IOException;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.postgresql.PGConnection;

/** An application's session in a database of its own, which runs cases and notes all that it is told. */
final class TwinSession implements AutoCloseable {
    /** What {@code \install} does. */
    interface Install {
        void run() throws SQLException;
    }

    private final TestDatabase db = TestDatabase.create();
    private final String other = db.asNewRole().user();
    private final Connection connection;

    TwinSession() throws SQLException {
        connection = db.asSuperuser().connect();
    }

    TestDatabase database() {
        return db;
    }

    /** Replaces the schema {@code app}, and all that the session remembers. */
    void reset(String tables) throws SQLException {
        becomeSuperuser();
        Sql.script(connection, "DROP SCHEMA IF EXISTS app CASCADE");
        Sql.script(connection, "SET SESSION AUTHORIZATION " + db.user() + "; CREATE SCHEMA app; SET search_path = app");
        Sql.script(connection, tables + "; DISCARD SEQUENCES");
    }

    /** Keeps the capture functions' cached plans, as a pooled session would. */
    void becomeSuperuser() throws SQLException {
        Sql.script(connection, "ROLLBACK");
        Sql.script(connection, "RESET SESSION AUTHORIZATION; RESET ALL; DEALLOCATE ALL; DISCARD TEMP");
    }

    /** Each statement, with its rows, counts, notices or SQLSTATE. */
    List<String> run(List<String> statements, Install install) throws SQLException, IOException {
        List<String> told = new ArrayList<>();
        for (String line : statements) {
            if (line.equals("\\install")) {
                install.run();
                continue;
            }
            boolean mustFail = line.startsWith("!");
            try {
                told.add(line + " gave " + execute(sql(mustFail ? line.substring(1) : line)));
                assertThat(mustFail).as("%s succeeded", line).isFalse();
            } catch (SQLException e) {
                if (!mustFail) {
                    throw new AssertionError(line + " failed: " + e.getMessage(), e);
                }
                told.add(line + " failed with " + e.getSQLState());
            }
        }
        return told;
    }

    private String sql(String line) {
        return Map.of(
                        "\\superuser", "RESET SESSION AUTHORIZATION",
                        "\\owner", "SET SESSION AUTHORIZATION :owner",
                        "\\other", "SET SESSION AUTHORIZATION :other")
                .getOrDefault(line, line)
                .replace(":owner", db.user())
                .replace(":other", other)
                .replace(":db", db.name());
    }

    private List<String> execute(String sql) throws SQLException, IOException {
        if (sql.startsWith("COPY")) {
            int data = sql.lastIndexOf(" < ");
            StringReader lines = new StringReader(sql.substring(data + 3).replace(';', '\n') + "\n");
            long rows = connection.unwrap(PGConnection.class).getCopyAPI().copyIn(sql.substring(0, data), lines);
            return List.of("count " + rows);
        }
        List<String> told = new ArrayList<>();
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            for (boolean rows = statement.execute(sql);
                    rows || statement.getUpdateCount() >= 0;
                    rows = statement.getMoreResults()) {
                if (!rows) {
                    told.add("count " + statement.getUpdateCount());
                    continue;
                }
                ResultSet result = statement.getResultSet();
                while (result.next()) {
                    for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                        told.add(result.getString(column));
                    }
                }
            }
            for (SQLWarning notice = statement.getWarnings(); notice != null; notice = notice.getNextWarning()) {
                told.add(notice.getMessage());
            }
        }
        return told;
    }

    @Override
    public void close() throws SQLException {
        try (db) {
            connection.close();
        }
    }
}
