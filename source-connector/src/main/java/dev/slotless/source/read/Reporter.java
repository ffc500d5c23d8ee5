package dev.slotless.source.read;

import dev.slotless.jdbc.Sql;
import dev.slotless.record.Position;
import dev.slotless.source.publish.Deliveries;
import dev.slotless.source.publish.Offset;
import dev.slotless.source.publish.Progress.Cursor;
import dev.slotless.source.publish.Receipts;
import dev.slotless.source.publish.Receipts.Stretch;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tells the database what Kafka has acknowledged, since Connect stores its offsets only once a minute. Operators go by
 * this. The connector itself never does, and so a report may be late or lost.
 */
final class Reporter {
    private static final Duration INTERVAL = Duration.ofSeconds(1);

    private record Milestone(long window, long snapshotsDone) {}

    private record Report(Milestone reached, Position position, long snapshotRows) {}

    private final Connection connection;
    private final Continuity.Start start;
    private final Deliveries deliveries;
    private final Deque<Milestone> ahead = new ArrayDeque<>();
    private final Pace pace = new Pace();
    private Milestone reached;
    private @Nullable Report saved;

    Reporter(Connection connection, Ledger ledger, Continuity.Start start, Deliveries deliveries) throws SQLException {
        this.connection = connection;
        this.start = start;
        this.deliveries = deliveries;
        // The last report stands, but for what is about to be published again.
        Registration last = start.registration();
        reached = new Milestone(
                Math.min(last.publishedWindow(), ledger.previous(start.window().id())),
                Math.min(last.snapshotsDone(), start.offset().progress().done()));
    }

    /** Every record up to this window's end, and of these snapshots, has been handed to the task. */
    void handedOver(Window window, long snapshotsDone) {
        Milestone milestone = new Milestone(window.id(), snapshotsDone);
        if (!milestone.equals(ahead.peekLast())) {
            ahead.add(milestone);
        }
    }

    /** Writes at most once a second, and only what is new. */
    void tick() throws SQLException {
        if (!pace.due(INTERVAL)) {
            return;
        }
        // In this order, so that whoever sees a window as published also sees its records' offsets.
        long open = deliveries.receipts().firstOpenWindow();
        while (!ahead.isEmpty() && ahead.element().window() < open) {
            reached = ahead.remove();
        }
        Offset last = deliveries
                .acknowledged()
                .filter(offset -> offset.stream().equals(start.offset().stream()))
                .orElse(start.offset());
        saveOffsets(connection, start.registration().readerId(), deliveries.receipts());
        Report report = new Report(reached, last.position(), snapshotRows(last));
        if (!report.equals(saved)) {
            Sql.execute(
                    connection,
                    """
                    UPDATE slotless.cdc_readers
                    SET published_window = ?, published_position = ?, snapshots_done = ?, snapshot_rows = ?
                    WHERE reader_id = ? AND run <= ?""",
                    reached.window(),
                    report.position().toString(),
                    reached.snapshotsDone(),
                    report.snapshotRows(),
                    start.registration().readerId(),
                    start.latestRun());
            saved = report;
        }
    }

    /** A table that is read in one pass has no cursor, but its rows are numbered. */
    private long snapshotRows(Offset last) {
        Cursor cursor = last.progress().cursor();
        if (last.progress().done() != reached.snapshotsDone()) {
            return 0;
        }
        if (cursor != null) {
            return cursor.rows();
        }
        return last.position().txid() == 0 && last.position().window() > reached.window()
                ? last.position().event()
                : 0;
    }

    static void saveOffsets(Connection connection, int readerId, Receipts receipts) throws SQLException {
        List<Stretch> stretches = receipts.unsaved();
        if (!stretches.isEmpty()) {
            Sql.execute(
                    connection,
                    """
                    SELECT slotless.note_records(reader_id, topic, number, first, last, to_timestamp(millis / 1000.0))
                    FROM (SELECT reader_id FROM slotless.cdc_readers WHERE reader_id = ?) AS reader,
                         unnest(?::text[], ?::integer[], ?::bigint[], ?::bigint[], ?::bigint[]) AS s (topic, number, first, last, millis)""",
                    readerId,
                    stretches.stream().map(Stretch::topic).toArray(String[]::new),
                    stretches.stream().mapToInt(Stretch::partition).toArray(),
                    stretches.stream().mapToLong(Stretch::first).toArray(),
                    stretches.stream().mapToLong(Stretch::end).toArray(),
                    stretches.stream().mapToLong(Stretch::changedMillis).toArray());
            receipts.saved();
        }
    }
}
