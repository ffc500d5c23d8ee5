package dev.slotless.cli.pipeline;

import dev.slotless.cli.terminal.CommandFailedException;
import dev.slotless.jdbc.Database;
import dev.slotless.jdbc.Deadline;
import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.Sql.Action;
import dev.slotless.jdbc.Sql.RowReader;
import dev.slotless.jdbc.Sql.Work;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/**
 * A connection to one of the two databases, whose failures say which it was. The server ends a transaction that hears
 * nothing for {@link #SILENCE}, and so frees its locks. A timer pings the open ones, but only while the command gets on.
 */
public final class DatabaseSession implements AutoCloseable {
    private static final Duration SILENCE = Duration.ofSeconds(10);
    private static final Duration PING = Duration.ofSeconds(2);

    /** How long a statement waits for a lock. */
    public static final Duration LOCK_TIMEOUT = Duration.ofSeconds(30);

    // A backend that is blocked in sending is not idle, and only the socket's timeout ends it.
    private static final String LIMITS = """
            SET LOCAL idle_in_transaction_session_timeout = %1$s; SET LOCAL tcp_user_timeout = %1$s;
            SET LOCAL lock_timeout = %2$s""".formatted(SILENCE.toMillis(), LOCK_TIMEOUT.toMillis());

    private static final String RUNNING = """
            SELECT true FROM pg_stat_activity
            WHERE application_name = current_setting('application_name') AND datname = current_database()
              AND pid <> pg_backend_pid() AND state NOT LIKE 'idle%'""";

    private static final Set<DatabaseSession> OPEN = ConcurrentHashMap.newKeySet();

    /** Passes when no database has answered the command lately. */
    private static volatile Deadline answered = Deadline.in(PING);

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> OPEN.forEach(DatabaseSession::cancel)));
        new Timer("slotless-ping", true)
                .schedule(
                        new TimerTask() {
                            @Override
                            public void run() {
                                if (!answered.passed() || OPEN.stream().anyMatch(DatabaseSession::isRunning)) {
                                    OPEN.forEach(DatabaseSession::ping);
                                }
                            }
                        },
                        PING.toMillis(),
                        PING.toMillis() / 2);
    }

    private final String subject;
    private final Database database;
    private final BaseConnection connection;
    private final ReentrantLock inUse = new ReentrantLock();
    private volatile @Nullable SQLException failedPing;

    DatabaseSession(String role, Database database) {
        subject = "the " + role + " database " + database;
        this.database = database.named("slotless-cli");
        try {
            connection = this.database.connect().unwrap(BaseConnection.class);
            // A scan takes as long as it takes.
            connection.setNetworkTimeout(Runnable::run, 0);
            connection.setAutoCommit(false);
        } catch (SQLException e) {
            String prefix = role.equals("source") ? "SLOTLESS_SOURCE_DATABASE_" : "SLOTLESS_SINK_CONNECTION_";
            throw CommandFailedException.couldNotCheck("Could not connect to " + subject + ": " + Failure.describe(e)
                    + ". The variables " + prefix + "* replace the connector's settings.");
        }
        OPEN.add(this);
    }

    /** Within the open transaction. */
    public <T> T with(Work<T> work) {
        inUse.lock();
        try {
            if (connection.getTransactionState() == TransactionState.IDLE) {
                Sql.script(connection, LIMITS);
            }
            return work.run(connection);
        } catch (SQLException e) {
            SQLException cause = Objects.requireNonNullElse(failedPing, e);
            String remedy = Failure.state(cause).matches("25P03|08...")
                    ? " A database ends the session of a command that stands still for " + SILENCE.toSeconds()
                            + " seconds. Run it again."
                    : "";
            throw CommandFailedException.couldNotCheck("In " + subject + ": " + Failure.describe(cause) + "." + remedy);
        } finally {
            answered = Deadline.in(PING);
            inUse.unlock();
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

    /** Begins a transaction in which each statement sees the present, and may run for long. */
    public void begin() {
        script("SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL jit = off; SET LOCAL statement_timeout = 0");
    }

    public void commit() {
        script("COMMIT");
    }

    /** Tells a long statement from a link that has fallen silent. */
    private boolean isRunning() {
        if (!inUse.isLocked()) {
            return false;
        }
        try (Connection other = database.connect()) {
            return Sql.test(other, RUNNING);
        } catch (SQLException e) {
            // A server that has no connection to spare has answered all the same.
            return Failure.state(e).equals("53300");
        }
    }

    /** Unlike a query, SHOW does not fix the transaction's snapshot. */
    private void ping() {
        if (inUse.tryLock()) {
            try {
                if (failedPing == null && connection.getTransactionState() == TransactionState.OPEN) {
                    Sql.script(connection, "SHOW lock_timeout");
                }
            } catch (SQLException e) {
                failedPing = e;
            } finally {
                inUse.unlock();
            }
        }
    }

    /** After Ctrl-C, the server would otherwise scan on to the end. */
    private void cancel() {
        try {
            connection.cancelQuery();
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
