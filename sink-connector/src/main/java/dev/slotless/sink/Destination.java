package dev.slotless.sink;

import dev.slotless.jdbc.Database;
import dev.slotless.jdbc.Deadline;
import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.Sql.Action;
import dev.slotless.jdbc.Sql.Work;
import dev.slotless.sink.checkpoint.CheckpointTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A task's one connection, opened on demand. Behind a pooler, nothing in it outlasts a transaction. */
final class Destination implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Destination.class);

    /**
     * Reading after a lock needs READ COMMITTED. A policy that hid rows would make deletes miss in silence. The idle
     * timeout frees the locks of a task that froze, and offsets may be reported only for what is on disk.
     */
    private static final String BEGIN = """
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
            SET LOCAL row_security = off;
            SET LOCAL jit = off;
            SET LOCAL idle_in_transaction_session_timeout = '60s';
            SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
            """;

    /** A plan that was made for an empty table would go on scanning it until the table is analysed. */
    private static final Duration PLAN_LIFE = Duration.ofSeconds(5);

    private final Database database;
    private final String begin;
    private volatile @Nullable Connection connection;
    private final LongAdder connects = new LongAdder();
    private boolean begun;
    /** Null while the server keeps no plans. */
    private @Nullable Deadline plansExpire;

    private String defaultSchema = "";

    Destination(SinkConfig config) {
        database = config.database();
        begin = BEGIN + "SET LOCAL lock_timeout = " + config.lockTimeoutMillis() + ";" + Sql.PIN_TEXT_FORMS;
    }

    /** Commits the work, or rolls it back on any failure. After a failed commit, the outcome is unknown. */
    <T> T transact(Work<T> work) throws SQLException {
        return within(open -> {
            T result = work.run(open);
            commit(open);
            return result;
        });
    }

    void run(Action action) throws SQLException {
        transact(action.asWork());
    }

    /** Like {@link #transact}, but if the work returns false, its transaction stays open for the next call. */
    boolean proceed(Work<Boolean> work) throws SQLException {
        return within(open -> {
            boolean done = work.run(open);
            if (done) {
                commit(open);
            }
            return done;
        });
    }

    private void commit(Connection open) throws SQLException {
        Sql.script(open, "COMMIT");
        begun = false;
    }

    private <T> T within(Work<T> work) throws SQLException {
        Connection open = connection == null ? connect() : connection;
        try {
            if (!begun) {
                begun = true;
                begin(open);
            }
            return work.run(open);
        } catch (SQLException | RuntimeException e) {
            if (e instanceof SQLException failure && Failure.of(failure) == Failure.OUTAGE) {
                database.failed(failure);
                // Even a live connection may lead to a server that is no longer the primary.
                close();
            } else {
                rollBack();
            }
            throw e;
        }
    }

    private void begin(Connection open) throws SQLException {
        Sql.execute(open, begin);
        if (plansExpire != null && plansExpire.passed()) {
            Sql.script(open, "DISCARD PLANS");
            plansExpire = Deadline.in(PLAN_LIFE);
        }
    }

    long reconnects() {
        return Math.max(0, connects.sum() - 1);
    }

    /** Known once a transaction has begun. */
    String defaultSchema() {
        return defaultSchema;
    }

    static String defaultSchema(Connection connection) throws SQLException {
        return Sql.list(connection, "SELECT coalesce(current_schema(), 'public')", row -> row.getString(1))
                .get(0);
    }

    private Connection connect() throws SQLException {
        Connection fresh = database.connect();
        try {
            fresh.setAutoCommit(false);
            Sql.script(fresh, begin);
            CheckpointTable.createIfAbsent(fresh);
            defaultSchema = defaultSchema(fresh);
            plansExpire = database.keepPlans(fresh) ? Deadline.in(PLAN_LIFE) : null;
            fresh.commit();
        } catch (SQLException | RuntimeException e) {
            Database.discard(fresh);
            throw e;
        }
        connection = fresh;
        connects.increment();
        return fresh;
    }

    void rollBack() {
        begun = false;
        try {
            if (connection != null) {
                connection.rollback();
            }
        } catch (SQLException e) {
            LOG.warn("Discarding the connection to {}, because a rollback failed: {}", database, Failure.describe(e));
            close();
        }
    }

    /** From another thread: makes the statement under way fail as in an outage. */
    void abort() {
        Database.discard(connection);
    }

    @Override
    public void close() {
        Database.discard(connection);
        connection = null;
        begun = false;
    }
}
