package dev.slotless.source.read;

import dev.slotless.jdbc.Database;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.core.BaseConnection;
import org.postgresql.jdbc.PreferQueryMode;

/** A task's two connections: one for the log, and one while it takes snapshots. Any thread may abort them. */
final class TaskConnections {
    private final Database database;
    private volatile @Nullable Connection log;
    private volatile @Nullable Connection snapshot;

    TaskConnections(Database database) {
        this.database = database;
    }

    Connection openLog() throws SQLException {
        Connection connection = database.connect();
        log = connection;
        // A pooler would pass the isolation level on to its other clients, so it is set only on a direct connection.
        // There, the backend id from the login is the real one; a pooler makes one up.
        String needed =
                "SELECT current_setting('default_transaction_isolation') <> 'read committed' AND pg_backend_pid() = ?";
        if (Sql.test(connection, needed, connection.unwrap(PGConnection.class).getBackendPID())) {
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        }
        var unused = database.keepPlans(connection);
        return connection;
    }

    Connection snapshot() throws SQLException {
        Connection connection = snapshot;
        if (connection == null) {
            connection = database.connect();
            snapshot = connection;
            // Sends a script as one message. Between two messages of a script, no server timeout would apply.
            connection
                    .unwrap(BaseConnection.class)
                    .getQueryExecutor()
                    .setPreferQueryMode(PreferQueryMode.EXTENDED_FOR_PREPARED);
        }
        return connection;
    }

    void closeSnapshot() throws SQLException {
        Connection connection = snapshot;
        snapshot = null;
        if (connection != null) {
            connection.close();
        }
    }

    void failed(SQLException e) {
        database.failed(e);
    }

    void abortAll() {
        Database.discard(log);
        Database.discard(snapshot);
        snapshot = null;
    }

    @Override
    public String toString() {
        return database.toString();
    }
}
