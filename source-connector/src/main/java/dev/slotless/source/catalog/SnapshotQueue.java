package dev.slotless.source.catalog;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A task's pending snapshots. They stay in the database, so a crash cannot lose one. */
public final class SnapshotQueue {
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotQueue.class);

    /**
     * One snapshot to take.
     *
     * @param partition the OID of the one leaf to read, or 0 for the whole table
     * @param clear whether a truncate record goes first
     * @param isRepair whether it lists the keys to publish
     */
    public record Request(
            int readerId, long id, int tableId, TableName table, long partition, boolean clear, boolean isRepair) {}

    private final Connection connection;
    private final int readerId;

    public SnapshotQueue(Connection connection, int readerId) {
        this.connection = connection;
        this.readerId = readerId;
    }

    /** The pending requests after this one, in order. See {@code slotless.owed_snapshots}. */
    public List<Request> after(long requestId) throws SQLException {
        return Sql.list(
                connection,
                """
                SELECT q.request_id, q.table_id, t.schema_name, t.table_name, q.partition_id, q.clear, q.keys IS NOT NULL
                FROM slotless.owed_snapshots(?, ?) q JOIN slotless.cdc_tables t USING (table_id)
                ORDER BY q.request_id""",
                row -> new Request(
                        readerId,
                        row.getLong(1),
                        row.getInt(2),
                        new TableName(row.getString(3), row.getString(4)),
                        row.getLong(5),
                        row.getBoolean(6),
                        row.getBoolean(7)),
                readerId,
                requestId);
    }

    /**
     * Queues the initial snapshots of a task that has no offset. A task can also lack an offset because it has only
     * tables that were handed to it, and that have not changed since. Handed-over tables are therefore queued only when
     * task 0 has no offset.
     */
    public void addInitial() throws SQLException {
        int queued = Sql.list(connection, """
                SELECT slotless.queue_snapshot(reader_id, table_id, NULL, false, 'the connector has no offset', NULL)
                FROM (SELECT reader_id, table_id FROM slotless.cdc_subscriptions
                      WHERE state <> 'off' AND ? = CASE WHEN handed_at IS NULL THEN reader_id ELSE lead_id END
                      ORDER BY reader_id, table_id FOR SHARE) AS tables""", row -> true, readerId).size();
        if (queued > 0) {
            LOG.info("Queued snapshots of {} tables: the connector has no offset", queued);
        }
    }

    void add(int tableId, TableName table, boolean clear, String reason) throws SQLException {
        add(tableId, table, null, clear, reason, null);
    }

    void addPartition(int tableId, TableName table, long leaf) throws SQLException {
        add(tableId, table, leaf, false, "a partition with rows was attached", null);
    }

    /** A transaction queues one snapshot of a table, however often its events are replayed. */
    public void addAfterTruncate(int tableId, TableName table, long txid) throws SQLException {
        add(tableId, table, null, true, "a partition was truncated without an event for each row", txid);
    }

    private void add(
            int tableId, TableName table, @Nullable Long leaf, boolean clear, String reason, @Nullable Long txid)
            throws SQLException {
        Sql.execute(
                connection,
                "SELECT slotless.queue_snapshot(?, ?, ?::bigint::oid, ?, ?, ?::text::xid8)",
                readerId,
                tableId,
                leaf,
                clear,
                reason,
                txid);
        LOG.info("Queued a snapshot of {}{}: {}", table, clear ? ", after a truncate record" : "", reason);
    }
}
