package dev.slotless.source.read;

import dev.slotless.source.catalog.SnapshotQueue.Request;
import dev.slotless.source.publish.Publisher;
import dev.slotless.source.read.ChunkReader.Held;
import dev.slotless.source.read.ChunkReader.Part;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes snapshots, a chunk at a time. A chunk is read under the database snapshot that ends a new window, and is
 * published right behind that window. So it is exactly current at its place in the stream: it needs no watermark and
 * blocks no writer, and streaming goes on between chunks.
 */
final class Snapshotter {
    private static final Logger LOG = LoggerFactory.getLogger(Snapshotter.class);

    private final Ledger ledger;
    private final WindowReader windows;
    private final ChunkReader reader;
    private final Publisher publisher;
    private final Reporter reporter;
    private final Pace reports = new Pace();

    Snapshotter(Ledger ledger, WindowReader windows, ChunkReader reader, Publisher publisher, Reporter reporter) {
        this.ledger = ledger;
        this.windows = windows;
        this.reader = reader;
        this.publisher = publisher;
        this.reporter = reporter;
    }

    /**
     * Publishes the next window with a chunk behind it, and returns the window; or nothing if a table is locked. The
     * connection is a second one, since the window must be committed while the chunk's cursors are open.
     */
    Optional<Window> publishChunk(Connection connection, Window previous, List<Request> owed)
            throws SQLException, InterruptedException {
        Optional<Held> held = reader.read(connection, owed, publisher.progress().cursor());
        if (held.isEmpty()) {
            return Optional.empty();
        }
        Window window = ledger.next(previous, held.get().snapshot()).orElseThrow();
        windows.publish(window);
        if (window.added()) {
            Chunk chunk = new Chunk(ledger, publisher, reporter, window);
            for (Part part : held.get().parts()) {
                if (!publish(chunk, part)) {
                    break;
                }
                publisher.snapshotDone(part.request().id(), part.request().equals(owed.get(owed.size() - 1)));
            }
            publisher.endWindow();
        }
        reader.release(connection);
        return Optional.of(window);
    }

    /** Returns whether the request is finished. */
    private boolean publish(Chunk chunk, Part part) throws SQLException, InterruptedException {
        Request request = part.request();
        if (request.byKeys()) {
            if (part.rows() != null) {
                LOG.info("Repair of {} finished: {} rows", request.table(), chunk.repair(part));
            }
            return true;
        }
        Chunk.Result result = chunk.publish(part);
        if (result.finished()) {
            LOG.info("Snapshot of {} finished: {} rows", request.table(), result.rows());
        } else if (reports.due(Duration.ofSeconds(5))) {
            long estimate = Math.max(part.scan().estimate(), result.rows());
            LOG.info("Snapshot of {}: {} of about {} rows", request.table(), result.rows(), estimate);
        }
        return result.finished();
    }
}
