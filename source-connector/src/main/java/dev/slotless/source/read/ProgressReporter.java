package dev.slotless.source.read;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.Ticker;
import dev.slotless.record.Position;
import dev.slotless.source.publish.AckTracker;
import dev.slotless.source.publish.AckTracker.OffsetRange;
import dev.slotless.source.publish.SnapshotProgress.Cursor;
import dev.slotless.source.publish.SourceOffset;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Saves in the database what Kafka has acknowledged, for the metrics and the command line: Connect stores its offsets
 * only once a minute. The connector never resumes from a report, so one may be late or lost.
 */
final class ProgressReporter {
    private static final Duration INTERVAL = Duration.ofSeconds(1);

    private record Milestone(long window, long snapshotsDone) {}

    private record Report(Milestone reached, Position position, long snapshotRows) {}

    private final Connection connection;
    private final ReaderStore readers;
    private final OffsetValidator.ResumePoint start;
    private final AckTracker acks;
    private final IntervalTimer timer;
    private final Deque<Milestone> unacknowledged = new ArrayDeque<>();
    private Milestone reached;
    private @Nullable Report saved;

    ProgressReporter(
            Connection connection,
            ReaderStore readers,
            WindowStore windows,
            OffsetValidator.ResumePoint start,
            AckTracker acks,
            Ticker ticker)
            throws SQLException {
        this.connection = connection;
        this.readers = readers;
        this.start = start;
        this.acks = acks;
        timer = new IntervalTimer(ticker);
        // Start from the last report, less what this session is about to publish again.
        reached = new Milestone(
                Math.min(
                        start.reader().publishedWindow(),
                        windows.previous(start.window().id())),
                Math.min(
                        start.reader().snapshotsDone(),
                        start.offset().progress().done()));
    }

    /** Notes that every record up to this window's end, and of these snapshots, is in the queue. */
    void queued(Window window, long snapshotsDone) {
        Milestone milestone = new Milestone(window.id(), snapshotsDone);
        if (!milestone.equals(unacknowledged.peekLast())) {
            unacknowledged.add(milestone);
        }
    }

    /** Writes at most once a second, and only what is new. */
    void reportIfDue() throws SQLException {
        if (!timer.restartIfDue(INTERVAL)) {
            return;
        }
        // Read the window before the Kafka offsets, and save it after them. Whoever sees a window as published then
        // also sees its records' offsets.
        long firstUnacknowledged = acks.firstUnacknowledgedWindow();
        while (!unacknowledged.isEmpty() && unacknowledged.element().window() < firstUnacknowledged) {
            reached = unacknowledged.remove();
        }
        SourceOffset last = acks.acknowledged()
                .filter(offset -> offset.stream().equals(start.offset().stream()))
                .orElse(start.offset());
        saveKafkaOffsets(connection, start.reader().readerId(), acks);
        Report report = new Report(reached, last.position(), snapshotRows(last));
        if (!report.equals(saved)) {
            readers.savePublished(reached.window(), report.position(), reached.snapshotsDone(), report.snapshotRows());
            saved = report;
        }
    }

    /** A table that is read in one pass has no cursor, but its rows are numbered. */
    private long snapshotRows(SourceOffset last) {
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

    static void saveKafkaOffsets(Connection connection, int readerId, AckTracker acks) throws SQLException {
        List<OffsetRange> ranges = acks.unsavedRanges();
        if (!ranges.isEmpty()) {
            Sql.execute(
                    connection,
                    """
                    SELECT slotless.note_records(reader_id, topic, number, first, last, to_timestamp(millis / 1000.0))
                    FROM (SELECT reader_id FROM slotless.cdc_readers WHERE reader_id = ?) AS reader,
                         unnest(?::text[], ?::integer[], ?::bigint[], ?::bigint[], ?::bigint[]) AS s (topic, number, first, last, millis)""",
                    readerId,
                    ranges.stream().map(OffsetRange::topic).toArray(String[]::new),
                    ranges.stream().mapToInt(OffsetRange::partition).toArray(),
                    ranges.stream().mapToLong(OffsetRange::first).toArray(),
                    ranges.stream().mapToLong(OffsetRange::end).toArray(),
                    ranges.stream().mapToLong(OffsetRange::changedMillis).toArray());
            acks.rangesSaved();
        }
    }
}
