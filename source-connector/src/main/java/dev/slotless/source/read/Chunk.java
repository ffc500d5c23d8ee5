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
    private final Window window;
    private final int size;
    private final long micros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    private long records;

    Chunk(Connection connection, Ledger ledger, Publisher publisher, Window window, int size) {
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
        CopyOut copy = connection.unwrap(PGConnection.class).getCopyAPI().copyOut(scan.copy(cursor.values(), room + 1));
        boolean finished = true;
        for (byte[] line = copy.readFromCopy(); line != null; line = copy.readFromCopy()) {
            if (scan.paged() && room-- == 0) {
                finished = false;
                continue;
            }
            Row row = CopyText.parse(line, scan.layout().columns().size());
            cursor = new Cursor(request.id(), cursor.table(), ++rows, scan.order(), scan.placeOf(row));
            publisher.addFromSnapshot(change(scan, Operation.READ, row, line.length), at(cursor, scan), rows == 1);
        }
        return new Result(rows, finished);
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
        return new Change(scan.layout(), operation, null, row, position, micros, bytes);
    }
}
