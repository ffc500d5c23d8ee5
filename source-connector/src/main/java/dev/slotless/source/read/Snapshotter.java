package dev.slotless.source.read;

import static java.util.stream.Collectors.joining;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import dev.slotless.source.catalog.Layouts;
import dev.slotless.source.catalog.SnapshotQueue.Request;
import dev.slotless.source.publish.Publisher;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes snapshots, a chunk at a time. A chunk is read under the database snapshot that ends a new window, and is
 * published right behind that window. So it is exactly current at its place in the stream: it needs no watermark and
 * blocks no writer, and streaming goes on between chunks.
 */
final class Snapshotter {
    private static final Logger LOG = LoggerFactory.getLogger(Snapshotter.class);

    /** Bounds the locks that one chunk holds. */
    private static final int MOST_TABLES = 64;

    // The lock comes before the first query fixes the snapshot: to an older one, a rewritten table looks empty. With
    // row_security off, a policy is an error rather than missing rows.
    private static final String BEGIN = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;\n" + Sql.PIN_TEXT_FORMS + """
            ; SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL standard_conforming_strings = on;
            SET LOCAL row_security = off; SET LOCAL jit = off; SET LOCAL lock_timeout = 200;
            SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
            """;

    private final Ledger ledger;
    private final WindowReader windows;
    private final Layouts layouts;
    private final Publisher publisher;
    private final Reporter reporter;
    private final int chunkSize;
    private final Pace reports = new Pace();
    private final Pace complaints = new Pace();

    Snapshotter(
            Ledger ledger,
            WindowReader windows,
            Layouts layouts,
            Publisher publisher,
            Reporter reporter,
            int chunkSize) {
        this.reporter = reporter;
        this.ledger = ledger;
        this.windows = windows;
        this.layouts = layouts;
        this.publisher = publisher;
        this.chunkSize = chunkSize;
    }

    /**
     * Publishes the next window with a chunk behind it, and returns the window; or nothing if a table is locked. The
     * connection is a second one, since the window must be committed while the chunk's transaction is open.
     */
    Optional<Window> publishChunk(Connection connection, Window previous, List<Request> owed)
            throws SQLException, InterruptedException {
        List<Request> requests = owed.subList(0, Math.min(owed.size(), MOST_TABLES));
        if (!lock(connection, requests)) {
            return Optional.empty();
        }
        String until = Sql.first(connection, "SELECT pg_current_snapshot()::text", row -> row.getString(1))
                .orElseThrow();
        Window window = ledger.next(previous, until).orElseThrow();
        windows.publish(window);
        if (window.added()) {
            Chunk chunk = new Chunk(connection, ledger, publisher, reporter, window, chunkSize);
            for (Request request : requests) {
                if (!read(connection, chunk, request)) {
                    break;
                }
                publisher.snapshotDone(request.id(), request.equals(owed.get(owed.size() - 1)));
            }
            publisher.endWindow();
        }
        Sql.script(connection, "COMMIT");
        return Optional.of(window);
    }

    private boolean lock(Connection connection, List<Request> requests) throws SQLException {
        String tables =
                requests.stream().map(request -> request.table().quoted()).collect(joining(", "));
        try {
            Sql.script(connection, BEGIN + "LOCK TABLE " + tables + " IN ACCESS SHARE MODE");
            return true;
        } catch (SQLException e) {
            // A table that has just lost its name is for the watcher to report.
            if (Failure.of(e) != Failure.CONTENTION && !Failure.state(e).matches("42P01|3F000")) {
                throw explain(e, tables);
            }
            Sql.script(connection, "ROLLBACK");
            if (complaints.due(Duration.ofMinutes(1))) {
                LOG.warn("The snapshot waits for one of {}: {}", tables, Failure.describe(e));
            }
            return false;
        }
    }

    /** Returns whether the request is finished. */
    private boolean read(Connection connection, Chunk chunk, Request request)
            throws SQLException, InterruptedException {
        try {
            Optional<Scan> scan = Scan.plan(connection, layouts, request);
            if (scan.isEmpty()) {
                return false;
            }
            if (request.byKeys()) {
                repair(connection, chunk, request, scan.get());
                return true;
            }
            Chunk.Result result = chunk.read(request, scan.get());
            if (result.finished()) {
                LOG.info("Snapshot of {} finished: {} rows", request.table(), result.rows());
            } else if (reports.due(Duration.ofSeconds(5))) {
                long estimate = Math.max(scan.get().estimate(), result.rows());
                LOG.info("Snapshot of {}: {} of about {} rows", request.table(), result.rows(), estimate);
            }
            return result.finished();
        } catch (SQLException e) {
            throw explain(e, request.table().toString());
        }
    }

    /** The keys come from the destination, and one that its column cannot hold must not stop the stream. */
    private static void repair(Connection connection, Chunk chunk, Request request, Scan scan)
            throws SQLException, InterruptedException {
        Sql.script(connection, "SAVEPOINT repair");
        try {
            LOG.info("Repair of {} finished: {} rows", request.table(), chunk.repair(request, scan));
        } catch (SQLException e) {
            if (Failure.of(e).isTransient()) {
                throw e;
            }
            Sql.script(connection, "ROLLBACK TO repair");
            LOG.warn(
                    "Gave up the repair of {} (SQLSTATE {}): the table cannot be searched for these keys",
                    request.table(),
                    Failure.state(e));
        }
    }

    /** Throws what retrying will not cure, and returns the rest. */
    private static SQLException explain(SQLException e, String tables) {
        return switch (Failure.of(e)) {
            case OUTAGE, CONTENTION -> e;
            // The message may quote a value.
            case DATA ->
                throw new ConnectException(
                        "The snapshot of %s failed on a row (SQLSTATE %s). Correct the row or the table's row filter."
                                .formatted(tables, Failure.state(e)));
            case FATAL ->
                throw new ConnectException(("The snapshot of %s failed: %s. The connector's role must be able to read"
                                + " every row: grant it SELECT, and BYPASSRLS under row security.")
                        .formatted(tables, Failure.describe(e)));
        };
    }
}
