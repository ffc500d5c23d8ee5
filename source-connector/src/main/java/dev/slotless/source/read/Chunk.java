package dev.slotless.source.read;

import dev.slotless.record.Operation;
import dev.slotless.record.Position;
import dev.slotless.source.catalog.Row;
import dev.slotless.source.catalog.SnapshotQueue.Request;
import dev.slotless.source.publish.Change;
import dev.slotless.source.publish.Progress;
import dev.slotless.source.publish.Progress.Cursor;
import dev.slotless.source.publish.Publisher;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/** The snapshot rows behind one window. They may come from several tables, and are all as of that window's end. */
final class Chunk {

    /** How many of a table's rows are published by now, and whether that is all. */
    record Result(long rows, boolean finished) {}

    private final Connection connection;
    private final Ledger ledger;
    private final Publisher publisher;
    private final Reporter reporter;
    private final Window window;
    private final int size;
    private final long micros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    private long records;

    Chunk(Connection connection, Ledger ledger, Publisher publisher, Reporter reporter, Window window, int size) {
        this.reporter = reporter;
        this.connection = connection;
        this.ledger = ledger;
        this.publisher = publisher;
        this.window = window;
        this.size = size;
    }

    Result read(Request request, Scan scan) throws SQLException, InterruptedException {
        Cursor cursor = publisher.progress().cursor();
        if (cursor == null
                || cursor.request() != request.id()
                || !cursor.columns().equals(scan.order())) {
            cursor = begin(request, scan);
        }
        long rows = cursor.rows();
        // One row more than fits tells whether the table goes on, so that its last row can be marked as such.
        long room = Math.max(0, size - records);
        CopyOut copy = copy(scan.copy(cursor.values(), room + 1));
        boolean finished = true;
        for (byte[] line = copy.readFromCopy(); line != null; line = copy.readFromCopy()) {
            if (scan.paged() && room-- == 0) {
                finished = false;
                continue;
            }
            Row row = CopyText.parse(line, scan.layout().columns().size());
            cursor = new Cursor(request.id(), cursor.table(), ++rows, scan.order(), scan.placeOf(row));
            publisher.addFromSnapshot(change(scan, Operation.READ, row, line.length), at(cursor, scan), rows == 1);
            reporter.tick();
        }
        return new Result(rows, finished);
    }

    /** Publishes the request's keys as they are now, all in this chunk. Deletes go first, since they free unique values. */
    long repair(Request request, Scan scan) throws SQLException, InterruptedException {
        if (scan.layout().key().isEmpty()) {
            return 0;
        }
        KeyScan keys = new KeyScan(scan, request);
        return publishAll(scan, Operation.DELETE, keys.absent()) + publishAll(scan, Operation.READ, keys.present());
    }

    private long publishAll(Scan scan, Operation operation, String statement)
            throws SQLException, InterruptedException {
        Progress progress = new Progress(publisher.progress().done(), null);
        long rows = 0;
        CopyOut copy = copy(statement);
        for (byte[] line = copy.readFromCopy(); line != null; line = copy.readFromCopy()) {
            Row row = CopyText.parse(line, scan.layout().columns().size());
            publisher.addFromSnapshot(change(scan, operation, row, line.length), progress, false);
            rows++;
        }
        return rows;
    }

    private CopyOut copy(String statement) throws SQLException {
        return connection.unwrap(PGConnection.class).getCopyAPI().copyOut(statement);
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
