package dev.slotless.source.read;

import static java.util.stream.Collectors.joining;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import dev.slotless.source.catalog.Layouts;
import dev.slotless.source.catalog.SnapshotQueue.Request;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.publish.Progress.Cursor;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has the server read a chunk into cursors, and free the locks and the snapshot before it sends a row. While a table is
 * locked, only short answers are sent, and the server ends a session that keeps it waiting.
 */
final class ChunkReader {
    private static final Logger LOG = LoggerFactory.getLogger(ChunkReader.class);

    // These bound the locks of one chunk, and how long it takes to read. The bytes are as stored.
    private static final int MOST_TABLES = 64;
    private static final long MOST_BYTES = 32 << 20;

    /** A pace that any server keeps up, by which the wait for a table that is read in one pass is extended. */
    private static final int ROWS_PER_MILLISECOND = 10;

    // The lock comes before the first query fixes the snapshot: to an older one, a rewritten table looks empty. With
    // row_security off, a policy is an error rather than missing rows.
    private static final String BEGIN = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;\n" + Sql.PIN_TEXT_FORMS + """
            ; SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL standard_conforming_strings = on;
            SET LOCAL row_security = off; SET LOCAL jit = off; SET LOCAL cursor_tuple_fraction = 1;
            SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '5s';
            SET LOCAL tcp_user_timeout = '5s';
            """;

    // The chained transaction keeps a pooler on the backend that has the cursors. It holds nothing, so it may last.
    private static final String HOLD = """
            COMMIT AND CHAIN; SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
            SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0""";

    /**
     * One request's rows in a chunk.
     *
     * @param limit how many to publish, if the scan is paged. One more is read, to tell whether the table goes on
     * @param absent a repair's keys that have no row
     * @param rows null if there are none
     */
    record Part(
            Request request,
            Scan scan,
            long limit,
            @Nullable HeldRows absent,
            @Nullable HeldRows rows) {}

    /** The parts are all as of the snapshot, a {@code pg_snapshot}. */
    record Held(String snapshot, List<Part> parts) {}

    /** A request that gets room in a chunk. */
    private record Choice(Request request, long limit, boolean empty) {}

    private final Layouts layouts;
    private final int size;
    private final String begin;
    private final Pace complaints = new Pace();

    ChunkReader(Layouts layouts, SourceConfig config) {
        this.layouts = layouts;
        size = config.snapshotFetchSize();
        begin = BEGIN + "SET LOCAL lock_timeout = " + config.lockTimeoutMillis() + ";\n";
    }

    /** Empty if the first table is locked. Otherwise {@link #release} must follow, or the connection be closed. */
    Optional<Held> read(Connection connection, List<Request> owed, @Nullable Cursor cursor) throws SQLException {
        List<Choice> choices = choose(connection, owed.subList(0, Math.min(owed.size(), MOST_TABLES)), cursor);
        if (choices.isEmpty()) {
            return Optional.empty();
        }
        try {
            return Optional.of(hold(connection, choices, cursor));
        } catch (SQLException e) {
            waitOrStop(connection, e, choices.stream().map(Choice::request).toList());
            return Optional.empty();
        }
    }

    void release(Connection connection) throws SQLException {
        Sql.script(connection, "CLOSE ALL; COMMIT");
    }

    /** Measures one table at a time until the chunk is full, so that it locks none of those that come later. */
    private List<Choice> choose(Connection connection, List<Request> requests, @Nullable Cursor cursor)
            throws SQLException {
        List<Choice> choices = new ArrayList<>();
        long rows = size;
        long bytes = MOST_BYTES;
        boolean longPass = false;
        for (Request request : requests) {
            Scan scan;
            Scan.Size next;
            try {
                Sql.script(connection, begin + lock(List.of(request)));
                scan = Scan.plan(connection, layouts, request);
                next = request.byKeys()
                        ? new Scan.Size(0, 0, true)
                        : scan.measure(connection, scan.after(request, cursor), rows, bytes);
                Sql.script(connection, "COMMIT");
            } catch (SQLException e) {
                waitOrStop(connection, e, List.of(request));
                // Repairs of parents and children must travel in one window.
                while (request.byKeys()
                        && !choices.isEmpty()
                        && choices.get(choices.size() - 1).request().byKeys()) {
                    choices.remove(choices.size() - 1);
                }
                break;
            }
            boolean empty = next.all() && next.rows() == 0 && !request.byKeys();
            if (next.all() && (empty || !longPass)) {
                choices.add(new Choice(request, rows, empty));
                rows -= next.rows();
                bytes -= next.bytes();
            } else if (!scan.paged() && choices.isEmpty()) {
                // Empty tables may still follow, so that this one's last row can be marked as the last of all.
                choices.add(new Choice(request, 0, false));
                rows = 0;
                longPass = true;
            } else {
                if (scan.paged() && next.rows() > 0) {
                    choices.add(new Choice(request, next.rows(), false));
                }
                break;
            }
        }
        return choices;
    }

    private Held hold(Connection connection, List<Choice> choices, @Nullable Cursor cursor) throws SQLException {
        // An empty table is locked only while it is seen to be so, and not while the others are read.
        Sql.script(connection, begin + lock(having(choices, false)) + "SAVEPOINT empty;" + lock(having(choices, true)));
        String snapshot = Sql.first(connection, "SELECT pg_current_snapshot()::text", row -> row.getString(1))
                .orElseThrow();
        List<Scan> scans = new ArrayList<>();
        for (Choice choice : choices) {
            Scan scan = Scan.plan(connection, layouts, choice.request());
            if (choice.empty()
                    && !scan.measure(connection, scan.after(choice.request(), cursor), 0, 0)
                            .all()) {
                break;
            }
            scans.add(scan);
        }
        Sql.script(connection, "ROLLBACK TO empty; RELEASE empty");
        List<Part> parts = new ArrayList<>();
        for (int i = 0; i < scans.size(); i++) {
            parts.add(declare(connection, choices.get(i), scans.get(i), cursor));
        }
        long unpaged = scans.stream()
                .filter(scan -> !scan.paged())
                .mapToLong(Scan::estimate)
                .sum();
        int timeout = connection.getNetworkTimeout();
        long extended = timeout == 0 ? 0 : timeout + unpaged / ROWS_PER_MILLISECOND;
        connection.setNetworkTimeout(Runnable::run, (int) Math.min(extended, Integer.MAX_VALUE));
        try {
            Sql.script(connection, HOLD);
        } finally {
            if (!connection.isClosed()) {
                connection.setNetworkTimeout(Runnable::run, timeout);
            }
        }
        return new Held(snapshot, parts);
    }

    private static Part declare(Connection connection, Choice choice, Scan scan, @Nullable Cursor cursor)
            throws SQLException {
        Request request = choice.request();
        String name = "slotless_" + request.id();
        if (request.byKeys()) {
            KeyScan keys = new KeyScan(scan, request);
            if (!scan.layout().key().isEmpty() && canSearch(connection, keys)) {
                HeldRows absent = new HeldRows(connection, name + "_absent", keys.absent());
                return new Part(request, scan, 0, absent, new HeldRows(connection, name, keys.present()));
            }
        } else if (!choice.empty()) {
            String query = scan.rows(scan.after(request, cursor), choice.limit() + 1);
            return new Part(request, scan, choice.limit(), null, new HeldRows(connection, name, query));
        }
        return new Part(request, scan, 0, null, null);
    }

    /** The keys come from the destination, and one that its column cannot hold must not stop the stream. */
    private static boolean canSearch(Connection connection, KeyScan keys) throws SQLException {
        try {
            Sql.script(connection, """
                    SAVEPOINT repair; SELECT count(r.*) FROM (%s) AS r; SELECT count(*) FROM (%s) AS r;
                    RELEASE repair""".formatted(keys.absent(), keys.present()));
            return true;
        } catch (SQLException e) {
            if (Failure.of(e).isTransient()) {
                throw e;
            }
            Sql.script(connection, "ROLLBACK TO repair; RELEASE repair");
            LOG.warn(
                    "Gave up the repair of {} (SQLSTATE {}): the table cannot be searched for these keys",
                    keys.request().table(),
                    Failure.state(e));
            return false;
        }
    }

    private static List<Request> having(List<Choice> choices, boolean empty) {
        return choices.stream()
                .filter(choice -> choice.empty() == empty)
                .map(Choice::request)
                .toList();
    }

    private static String lock(List<Request> requests) {
        return requests.stream()
                .map(request -> "LOCK TABLE " + request.table().quoted() + " IN ACCESS SHARE MODE;")
                .collect(joining());
    }

    /** Returns if a table is locked, or has just lost its name, which is for the watcher to report. */
    private void waitOrStop(Connection connection, SQLException e, List<Request> requests) throws SQLException {
        String tables =
                requests.stream().map(request -> request.table().toString()).collect(joining(", "));
        if (Failure.of(e) != Failure.CONTENTION && !Failure.state(e).matches("42P01|3F000")) {
            throw explain(e, tables);
        }
        Sql.script(connection, "ROLLBACK");
        if (complaints.due(Duration.ofMinutes(1))) {
            LOG.warn("The snapshot waits for {}: {}", tables, Failure.describe(e));
        }
    }

    /** Throws what retrying will not cure, and returns the rest. */
    private static SQLException explain(SQLException e, String tables) {
        if (Failure.state(e).equals("53400")) {
            throw new ConnectException(
                    ("The snapshot of %s failed: %s. The server keeps a chunk in a temporary file, and"
                                    + " a table without a key is one chunk. Raise temp_file_limit for the connector's role, then"
                                    + " restart the task.")
                            .formatted(tables, Failure.describe(e)));
        }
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
