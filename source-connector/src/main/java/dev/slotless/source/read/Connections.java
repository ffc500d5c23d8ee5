package dev.slotless.source.read;

import dev.slotless.jdbc.Database;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.core.BaseConnection;
import org.postgresql.jdbc.PreferQueryMode;

/** A task's two connections: one for the log, and one while it takes snapshots. Any thread may drop them. */
final class Connections {
    private final Database database;
    private volatile @Nullable Connection log;
    private volatile @Nullable Connection snapshot;

    Connections(Database database) {
        this.database = database;
    }

    Connection openLog() throws SQLException {
        Connection connection = database.connect();
        log = connection;
        // This is session state, which a pooler would pass on to its other clients. It makes up the backend's id.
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
            // A script is then one message. Between several, the server would wait for the next with no timeout.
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

    void dropAll() {
        Database.discard(log);
        Database.discard(snapshot);
        snapshot = null;
    }

    @Override
    public String toString() {
        return database.toString();
    }
}
