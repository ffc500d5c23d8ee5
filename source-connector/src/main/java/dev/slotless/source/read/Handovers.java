package dev.slotless.source.read;

import dev.slotless.jdbc.Sql;
import dev.slotless.source.catalog.Watcher.Transfer;
import dev.slotless.source.config.Lane;
import dev.slotless.source.publish.Outlet;
import dev.slotless.source.publish.Publisher;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Moves tables between a connector's lanes. See {@code handover.sql}. */
final class Handovers {
    private static final Logger LOG = LoggerFactory.getLogger(Handovers.class);

    private final Connection connection;
    private final int readerId;
    private final long latestRun;
    private final Publisher publisher;
    private final Outlet outlet;

    Handovers(Connection connection, Continuity.Start start, Publisher publisher, Outlet outlet) {
        this.connection = connection;
        this.readerId = start.registration().readerId();
        this.latestRun = start.latestRun();
        this.publisher = publisher;
        this.outlet = outlet;
    }

    /** Everything up to the end of {@code published} has been handed to the task. Tables that cannot go yet stay. */
    void give(List<Transfer> transfers, Window published) throws SQLException, InterruptedException {
        // Another producer writes the tables' next records, and nothing else would keep those behind ours.
        outlet.drain();
        List<Integer> gone = Sql.list(
                connection,
                "SELECT * FROM slotless.hand_over(?, ?, ?, ?, ?, ?, ?)",
                row -> row.getInt(1),
                readerId,
                published.id(),
                latestRun,
                publisher.progress().done(),
                transfers.stream().mapToInt(Transfer::tableId).toArray(),
                transfers.stream().mapToInt(Transfer::lane).toArray(),
                transfers.stream()
                        .map(transfer -> publisher.generation(transfer.tableId()))
                        .toArray(Long[]::new));
        transfers.stream()
                .filter(transfer -> gone.contains(transfer.tableId()))
                .forEach(transfer -> LOG.info("Handed table {} over to task {}", transfer.table(), transfer.lane()));
    }

    void take() throws SQLException {
        Sql.execute(connection, "SELECT slotless.take_over(?)", readerId);
    }

    /** The next in turn, of the task's own lane and those left behind that it serves and that still have tables. */
    Lane after(Lane lane) throws SQLException {
        int own = lane.number() % lane.tasks();
        int next = Sql.first(connection, """
                        SELECT r.task FROM slotless.cdc_readers me JOIN slotless.cdc_readers r USING (connector_name)
                        WHERE me.reader_id = ? AND r.task > me.task AND r.task % ? = ?
                          AND EXISTS (SELECT FROM slotless.cdc_subscriptions s WHERE s.reader_id = r.reader_id)
                        ORDER BY r.task LIMIT 1""", row -> row.getInt(1), readerId, lane.tasks(), own)
                .orElse(own);
        return new Lane(next, lane.tasks());
    }
}
