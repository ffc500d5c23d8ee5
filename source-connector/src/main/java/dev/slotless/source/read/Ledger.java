package dev.slotless.source.read;

import dev.slotless.jdbc.Sql;
import dev.slotless.source.publish.Offset;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** A connector's registration and its chain of windows, which make a replay come out the same. */
final class Ledger {
    private final Connection connection;
    private final int readerId;
    private final String stream;

    private Ledger(Connection connection, int readerId, String stream) {
        this.connection = connection;
        this.readerId = readerId;
        this.stream = stream;
    }

    static Ledger register(Connection connection, String connectorName) throws SQLException {
        return Sql.first(
                        connection,
                        "SELECT reader_id, stream FROM slotless.register(?)",
                        row -> new Ledger(connection, row.getInt(1), row.getString(2)),
                        connectorName)
                .orElseThrow();
    }

    int readerId() {
        return readerId;
    }

    /** Where a connector without an offset starts. It may have published before, so it replays all that is kept. */
    Offset beginning() throws SQLException {
        long window = Sql.first(
                        connection,
                        "SELECT min(window_id) FROM slotless.cdc_windows WHERE reader_id = ?",
                        row -> row.getLong(1),
                        readerId)
                .orElseThrow();
        Map<Integer, Long> generations = Sql.list(
                        connection,
                        "SELECT table_id, generation FROM slotless.cdc_subscriptions WHERE reader_id = ? AND generation < ?",
                        row -> Map.entry(row.getInt(1), row.getLong(2)),
                        readerId,
                        window)
                .stream()
                .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));
        return Offset.start(stream, window, generations);
    }

    /** The window that an offset stands in. Throws unless this database is the one that the offset came from. */
    Window resume(Offset offset) throws SQLException {
        if (!offset.stream().equals(stream)) {
            throw broken("it belongs to another database, or the slotless schema was dropped");
        }
        long id = offset.position().window();
        // A restored dump keeps the row but not its xmin, and its transaction ids mean nothing in the new cluster.
        record Saved(long lastEnd, boolean original) {}
        Saved saved = Sql.first(
                        connection,
                        "SELECT last_end, xmin = saved_by::xid FROM slotless.cdc_windows WHERE reader_id = ? AND window_id = ?",
                        row -> new Saved(row.getLong(1), row.getBoolean(2)),
                        readerId,
                        id)
                .orElseThrow(
                        () -> broken("the database has lost changes that were published, by a restore or failover"));
        if (!saved.original()) {
            throw broken("the database was restored from a dump");
        }
        return new Window(id, saved.lastEnd(), false);
    }

    /** See {@code slotless.next_window}. With {@code until}, a snapshot, there always is one. */
    Optional<Window> next(Window previous, @Nullable String until) throws SQLException {
        return Sql.first(
                connection,
                "SELECT id, last_end, added FROM slotless.next_window(?, ?, ?::pg_snapshot)",
                row -> new Window(row.getLong(1), row.getLong(2), row.getBoolean(3)),
                readerId,
                previous.id(),
                until);
    }

    /** Comes before a truncate record, so that no later start can publish the table under a lower generation. */
    void saveGeneration(int tableId, long generation) throws SQLException {
        Sql.execute(connection, """
                UPDATE slotless.cdc_subscriptions SET generation = greatest(generation, ?)
                WHERE reader_id = ? AND table_id = ? RETURNING slotless.commit_durably()
                """, generation, readerId, tableId);
    }

    private static ConnectException broken(String cause) {
        return new ConnectException("The connector cannot go on from its offset: " + cause + ". To start again with a"
                + " snapshot: stop the connector, run the output of 'slotless sql uninstall' in the source database,"
                + " empty the destination's tables, delete the connector's offsets and resume it.");
    }
}
