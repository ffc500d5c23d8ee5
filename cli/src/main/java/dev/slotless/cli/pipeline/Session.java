package dev.slotless.cli.pipeline;

import dev.slotless.cli.terminal.CommandFailure;
import dev.slotless.jdbc.Database;
import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.Sql.Action;
import dev.slotless.jdbc.Sql.RowReader;
import dev.slotless.jdbc.Sql.Work;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/** A connection to one of the two databases, whose failures say which it was. */
public final class Session implements AutoCloseable {
    private static final Set<Session> OPEN = ConcurrentHashMap.newKeySet();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> OPEN.forEach(Session::cancel)));
    }

    private final String subject;
    private final Connection connection;

    Session(String role, Database database) {
        subject = "the " + role + " database " + database;
        try {
            connection = database.named("slotless-cli").connect();
            // A scan takes as long as it takes.
            connection.setNetworkTimeout(Runnable::run, 0);
            connection.setAutoCommit(false);
        } catch (SQLException e) {
            String prefix = role.equals("source") ? "SLOTLESS_SOURCE_DATABASE_" : "SLOTLESS_SINK_CONNECTION_";
            throw CommandFailure.couldNotCheck("Could not connect to " + subject + ": " + Failure.describe(e)
                    + ". The variables " + prefix + "* replace the connector's settings.");
        }
        OPEN.add(this);
    }

    /** Within the open transaction. */
    public <T> T with(Work<T> work) {
        try {
            return work.run(connection);
        } catch (SQLException e) {
            throw CommandFailure.couldNotCheck("In " + subject + ": " + Failure.describe(e) + ".");
        }
    }

    public void run(Action action) {
        var unused = with(action.asWork());
    }

    public <T> List<T> list(String query, RowReader<T> reader, @Nullable Object... parameters) {
        return with(open -> Sql.list(open, query, reader, parameters));
    }

    public String text(String query, @Nullable Object... parameters) {
        return list(query, row -> row.getString(1), parameters).get(0);
    }

    public boolean test(String query, @Nullable Object... parameters) {
        return with(open -> Sql.test(open, query, parameters));
    }

    /** Whether the search path has a table, as it has the sink's once a task has needed them. */
    public boolean has(String table) {
        return test("SELECT to_regclass(?) IS NOT NULL", table);
    }

    /** Returns the number of rows changed. */
    public int execute(String statement, @Nullable Object... parameters) {
        return with(open -> Sql.execute(open, statement, parameters));
    }

    public void script(String statements) {
        run(open -> Sql.script(open, statements));
    }

    /** Begins a transaction in which each statement sees the present, and which may wait for long. */
    public void begin() {
        script("""
                SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL jit = off;
                SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0""");
    }

    public void commit() {
        script("COMMIT");
    }

    /** After Ctrl-C, the server would otherwise scan on to the end. */
    private void cancel() {
        try {
            connection.unwrap(PGConnection.class).cancelQuery();
        } catch (SQLException e) {
            Database.discard(connection);
        }
    }

    @Override
    public void close() {
        OPEN.remove(this);
        try {
            connection.close();
        } catch (SQLException e) {
            Database.discard(connection);
        }
    }
}
