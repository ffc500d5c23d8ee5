package dev.slotless.source.catalog;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The snapshots that a connector owes. They stay in the database, so a crash cannot lose one. */
public final class SnapshotQueue {
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotQueue.class);

    /**
     * One snapshot to take.
     *
     * @param partition the OID of the one leaf to read, or 0 for the whole table
     * @param clear whether a truncate record goes first
     */
    public record Request(long id, int tableId, TableName table, long partition, boolean clear) {}

    private final Connection connection;
    private final int readerId;

    public SnapshotQueue(Connection connection, int readerId) {
        this.connection = connection;
        this.readerId = readerId;
    }

    /** The requests after one, but for those that a later request covers or whose table is gone. */
    public List<Request> after(long requestId) throws SQLException {
        return Sql.list(
                connection,
                """
                SELECT q.request_id, q.table_id, t.schema_name, t.table_name, q.partition_id, q.clear
                FROM slotless.cdc_snapshots q
                JOIN slotless.cdc_subscriptions s USING (reader_id, table_id) JOIN slotless.cdc_tables t USING (table_id)
                WHERE q.reader_id = ? AND q.request_id > ? AND s.state <> 'off'
                  AND s.facts ->> 'named' IS NOT NULL
                  AND NOT EXISTS (SELECT FROM slotless.cdc_snapshots later
                                  WHERE later.reader_id = q.reader_id AND later.table_id = q.table_id
                                    AND later.request_id > q.request_id AND later.partition_id IS NULL
                                    AND later.clear >= q.clear)
                ORDER BY q.request_id""",
                row -> new Request(
                        row.getLong(1),
                        row.getInt(2),
                        new TableName(row.getString(3), row.getString(4)),
                        row.getLong(5),
                        row.getBoolean(6)),
                readerId,
                requestId);
    }

    void add(int tableId, TableName table, boolean clear, String reason) throws SQLException {
        add(tableId, table, null, clear, reason, null);
    }

    void addPartition(int tableId, TableName table, long leaf) throws SQLException {
        add(tableId, table, leaf, false, "a partition with rows was attached", null);
    }

    /** One transaction gets one snapshot of a table, however often it is replayed. */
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
        LOG.info("Queued a snapshot of {}{}: {}", table, clear ? ", behind a truncate record" : "", reason);
    }
}
