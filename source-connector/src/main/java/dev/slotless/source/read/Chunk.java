package dev.slotless.source.read;

import dev.slotless.record.Operation;
import dev.slotless.record.Position;
import dev.slotless.source.catalog.Row;
import dev.slotless.source.catalog.SnapshotQueue.Request;
import dev.slotless.source.publish.Change;
import dev.slotless.source.publish.Progress;
import dev.slotless.source.publish.Progress.Cursor;
import dev.slotless.source.publish.Publisher;
import dev.slotless.source.read.ChunkReader.Part;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The snapshot rows behind one window. They may come from several tables, and are all as of that window's end. */
final class Chunk {

    /** How many of a table's rows are published by now, and whether that is all. */
    record Result(long rows, boolean finished) {}

    private final Ledger ledger;
    private final Publisher publisher;
    private final Reporter reporter;
    private final Window window;
    private final long micros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    private long records;

    Chunk(Ledger ledger, Publisher publisher, Reporter reporter, Window window) {
        this.ledger = ledger;
        this.publisher = publisher;
        this.reporter = reporter;
        this.window = window;
    }

    Result publish(Part part) throws SQLException, InterruptedException {
        Request request = part.request();
        Scan scan = part.scan();
        Cursor stored = publisher.progress().cursor();
        Cursor start = stored != null && scan.resumes(request, stored) ? stored : begin(request, scan);
        long limit = scan.paged() ? part.limit() : Long.MAX_VALUE;
        long first = records;
        long found = forEach(part.rows(), scan, (row, bytes) -> {
            if (records - first < limit) {
                long rows = start.rows() + records - first + 1;
                Cursor cursor = new Cursor(request.id(), start.table(), rows, scan.order(), scan.placeOf(row));
                publisher.addFromSnapshot(change(scan, Operation.READ, row, bytes), at(cursor, scan), rows == 1);
                reporter.tick();
            }
        });
        return new Result(start.rows() + records - first, found <= limit);
    }

    /** Publishes the request's keys as they are now, all in this chunk. Deletes go first, since they free unique values. */
    long repair(Part part) throws SQLException, InterruptedException {
        return publishAll(part.absent(), part.scan(), Operation.DELETE)
                + publishAll(part.rows(), part.scan(), Operation.READ);
    }

    private long publishAll(@Nullable HeldRows rows, Scan scan, Operation operation)
            throws SQLException, InterruptedException {
        Progress progress = new Progress(publisher.progress().done(), null);
        return forEach(
                rows,
                scan,
                (row, bytes) -> publisher.addFromSnapshot(change(scan, operation, row, bytes), progress, false));
    }

    private static long forEach(@Nullable HeldRows rows, Scan scan, HeldRows.Consumer consumer)
            throws SQLException, InterruptedException {
        return rows == null ? 0 : rows.forEach(scan.layout().columns().size(), consumer);
    }

    /** Rows without a key cannot be upserted, so theirs always starts with a truncate record. */
    private Cursor begin(Request request, Scan scan) throws SQLException, InterruptedException {
        Cursor cursor = new Cursor(request.id(), request.table().toString(), 0, scan.order(), List.of());
        if (request.clear() || scan.layout().key().isEmpty()) {
            Change truncate = change(scan, Operation.TRUNCATE, null, 0);
            ledger.saveGeneration(request.tableId(), publisher.generationAfter(truncate));
            publisher.addFromSnapshot(truncate, at(cursor, scan), false);
        }
        return cursor;
    }

    /** A pass without an order cannot be resumed, so it leaves no cursor. */
    private Progress at(Cursor cursor, Scan scan) {
        return new Progress(publisher.progress().done(), scan.paged() ? cursor : null);
    }

    private Change change(Scan scan, Operation operation, @Nullable Row row, int bytes) {
        Position position = window.chunkRow(++records);
        boolean gone = operation == Operation.DELETE;
        return new Change(scan.layout(), operation, gone ? row : null, gone ? null : row, position, micros, bytes);
    }
}
