package dev.slotless.source.read;

import dev.slotless.record.Operation;
import dev.slotless.record.Position;
import dev.slotless.source.catalog.SnapshotQueue.Request;
import dev.slotless.source.catalog.TextRow;
import dev.slotless.source.publish.ChangeEvent;
import dev.slotless.source.publish.Publisher;
import dev.slotless.source.publish.SnapshotProgress;
import dev.slotless.source.publish.SnapshotProgress.Cursor;
import dev.slotless.source.read.ChunkReader.Part;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Publishes the snapshot rows that follow one window. They may be of several tables, all as of that window's end. */
final class ChunkPublisher {

    /** How many of a table's rows are published by now, and whether that is all. */
    record Result(long rows, boolean finished) {}

    private final WindowStore windowStore;
    private final Publisher publisher;
    private final ProgressReporter reporter;
    private final Window window;
    private final long micros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    private long records;

    ChunkPublisher(WindowStore windowStore, Publisher publisher, ProgressReporter reporter, Window window) {
        this.windowStore = windowStore;
        this.publisher = publisher;
        this.reporter = reporter;
        this.window = window;
    }

    Result publish(Part part) throws SQLException, InterruptedException {
        Request request = part.request();
        TableScan scan = part.scan();
        Cursor stored = publisher.progress().cursor();
        Cursor start = stored != null && scan.resumes(request, stored) ? stored : begin(request, scan);
        long limit = scan.paged() ? part.limit() : Long.MAX_VALUE;
        long first = records;
        long found = forEach(part.rows(), scan, (row, bytes) -> {
            if (records - first < limit) {
                long rows = start.rows() + records - first + 1;
                Cursor cursor = new Cursor(request.id(), start.table(), rows, scan.order(), scan.orderValues(row));
                publisher.addSnapshotChange(
                        change(scan, Operation.READ, row, bytes), progressAt(cursor, scan), rows == 1);
                reporter.reportIfDue();
            }
        });
        return new Result(start.rows() + records - first, found <= limit);
    }

    /** Publishes a repair's keys as they are now, all in this chunk. Deletes go first, to free unique values. */
    long repair(Part part) throws SQLException, InterruptedException {
        return publishAll(part.absent(), part.scan(), Operation.DELETE)
                + publishAll(part.rows(), part.scan(), Operation.READ);
    }

    private long publishAll(@Nullable HeldCursor rows, TableScan scan, Operation operation)
            throws SQLException, InterruptedException {
        SnapshotProgress progress = new SnapshotProgress(publisher.progress().done(), null);
        return forEach(
                rows,
                scan,
                (row, bytes) -> publisher.addSnapshotChange(change(scan, operation, row, bytes), progress, false));
    }

    private static long forEach(@Nullable HeldCursor rows, TableScan scan, HeldCursor.Consumer consumer)
            throws SQLException, InterruptedException {
        return rows == null ? 0 : rows.forEach(scan.layout().columns().size(), consumer);
    }

    /** Rows without a key cannot be upserted, so a keyless table's snapshot always starts with a truncate record. */
    private Cursor begin(Request request, TableScan scan) throws SQLException, InterruptedException {
        Cursor cursor = new Cursor(request.id(), request.table().toString(), 0, scan.order(), List.of());
        if (request.clear() || scan.layout().key().isEmpty()) {
            ChangeEvent truncate = change(scan, Operation.TRUNCATE, null, 0);
            windowStore.saveGeneration(request.tableId(), publisher.generationAfter(truncate));
            publisher.addSnapshotChange(truncate, progressAt(cursor, scan), false);
        }
        return cursor;
    }

    /** A scan without a unique order cannot be resumed, so it leaves no cursor. */
    private SnapshotProgress progressAt(Cursor cursor, TableScan scan) {
        return new SnapshotProgress(publisher.progress().done(), scan.paged() ? cursor : null);
    }

    private ChangeEvent change(TableScan scan, Operation operation, @Nullable TextRow row, int bytes) {
        Position position = window.chunkRow(++records);
        boolean gone = operation == Operation.DELETE;
        return new ChangeEvent(scan.layout(), operation, gone ? row : null, gone ? null : row, position, micros, bytes);
    }
}
