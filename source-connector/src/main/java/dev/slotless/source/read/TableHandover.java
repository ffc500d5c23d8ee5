package dev.slotless.source.read;

import dev.slotless.jdbc.Sql;
import dev.slotless.source.catalog.CatalogMonitor.Transfer;
import dev.slotless.source.config.TaskShard;
import dev.slotless.source.publish.Publisher;
import dev.slotless.source.publish.RecordQueue;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Moves tables between tasks when {@code tasks.max} or the table lists change. See {@code handover.sql}. */
final class TableHandover {
    private static final Logger LOG = LoggerFactory.getLogger(TableHandover.class);

    private final Connection connection;
    private final int readerId;
    private final RunFence fence;
    private final Publisher publisher;
    private final RecordQueue queue;

    TableHandover(Connection connection, int readerId, RunFence fence, Publisher publisher, RecordQueue queue) {
        this.connection = connection;
        this.readerId = readerId;
        this.fence = fence;
        this.publisher = publisher;
        this.queue = queue;
    }

    /** All records up to the end of {@code published} must be in the queue. A table that cannot move yet stays. */
    void handOver(List<Transfer> transfers, Window published) throws SQLException, InterruptedException {
        // Another producer writes the tables' next records, and could overtake those of ours that are in flight.
        queue.awaitAllAcknowledged();
        List<Integer> gone = Sql.list(
                connection,
                "SELECT * FROM slotless.hand_over(?, ?, ?, ?, ?, ?, ?)",
                row -> row.getInt(1),
                readerId,
                published.id(),
                fence.latestRun(),
                publisher.progress().done(),
                transfers.stream().mapToInt(Transfer::tableId).toArray(),
                transfers.stream().mapToInt(Transfer::task).toArray(),
                transfers.stream()
                        .map(transfer -> publisher.generation(transfer.tableId()))
                        .toArray(Long[]::new));
        transfers.stream()
                .filter(transfer -> gone.contains(transfer.tableId()))
                .forEach(transfer -> LOG.info("Handed table {} over to task {}", transfer.table(), transfer.task()));
    }

    void takeOver() throws SQLException {
        Sql.execute(connection, "SELECT slotless.take_over(?)", readerId);
    }

    /** The shard to read next: an orphaned one that falls to this task and still has tables, or else the task's own. */
    TaskShard nextShard(TaskShard shard) throws SQLException {
        int own = shard.number() % shard.tasks();
        int next = Sql.first(connection, """
                        SELECT r.task FROM slotless.cdc_readers me JOIN slotless.cdc_readers r USING (connector_name)
                        WHERE me.reader_id = ? AND r.task > me.task AND r.task % ? = ?
                          AND EXISTS (SELECT FROM slotless.cdc_subscriptions s WHERE s.reader_id = r.reader_id)
                        ORDER BY r.task LIMIT 1""", row -> row.getInt(1), readerId, shard.tasks(), own)
                .orElse(own);
        return new TaskShard(next, shard.tasks());
    }
}
