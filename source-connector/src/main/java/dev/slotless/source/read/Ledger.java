package dev.slotless.source.read;

import dev.slotless.jdbc.Sql;
import dev.slotless.source.publish.Offset;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A lane's chain of windows, which makes a replay come out the same, and its place in that chain. */
final class Ledger {
    private final Connection connection;
    private final int readerId;

    Ledger(Connection connection, int readerId) {
        this.connection = connection;
        this.readerId = readerId;
    }

    /** Where a connector without an offset starts. It may have published before, so it replays all that is kept. */
    Offset beginning(Registration reader) throws SQLException {
        Window first = find(reader.firstWindow()).orElseThrow();
        Map<Integer, Long> generations = generations(
                "SELECT table_id, generation FROM slotless.cdc_subscriptions WHERE reader_id = ? AND generation < ?",
                readerId,
                next(first.id()));
        return Offset.start(reader.stream(), first.behind(), generations);
    }

    private long next(long windowId) throws SQLException {
        return Sql.first(
                        connection,
                        "SELECT window_id FROM slotless.cdc_windows WHERE reader_id = ? AND previous_id = ?",
                        row -> row.getLong(1),
                        readerId,
                        windowId)
                .orElse(Long.MAX_VALUE);
    }

    Optional<Window> find(long id) throws SQLException {
        return Sql.first(
                connection,
                "SELECT last_end FROM slotless.window_of(?, ?)",
                row -> new Window(id, row.getLong(1), false),
                readerId,
                id);
    }

    /** A restored dump keeps a row but not its xmin, which freezing, VACUUM FULL and pg_upgrade all do. */
    boolean isOriginal(long windowId) throws SQLException {
        return Sql.test(
                connection,
                "SELECT xmin = saved_by::xid FROM slotless.cdc_windows WHERE reader_id = ? AND window_id = ?",
                readerId,
                windowId);
    }

    /** Returns the new run's number. If the offset was set back, pruning holds back from there. */
    long beginRun(Offset offset, boolean fresh) throws SQLException {
        Window window = find(offset.position().window()).orElseThrow();
        long delivered = window.behind().isAfter(offset.position()) ? previous(window.id()) : window.id();
        return Sql.first(
                        connection,
                        """
                UPDATE slotless.cdc_readers
                SET run = greatest(run + 1, slotless.clock()), run_offset = ?::jsonb,
                    delivered_window = least(delivered_window, ?),
                    delivered_position = CASE WHEN delivered_window <= ? THEN delivered_position END
                WHERE reader_id = ? RETURNING run, slotless.commit_durably()
                """,
                        row -> row.getLong(1),
                        fresh ? null : offset.toJson(),
                        delivered,
                        delivered,
                        readerId)
                .orElseThrow();
    }

    /** 0 if the window is gone. */
    long previous(long windowId) throws SQLException {
        return Sql.first(
                        connection,
                        "SELECT previous_id FROM slotless.window_of(?, ?)",
                        row -> row.getLong(1),
                        readerId,
                        windowId)
                .orElse(0L);
    }

    /**
     * Records that a restart from the stored offset has nothing to publish up to a window's end. A run that gets its own
     * offsets stored is the live one, even if an evicted task has started after it.
     */
    void delivered(long windowId, @Nullable Offset stored, long run, long latestRun) throws SQLException {
        Offset own = stored != null && stored.run() == run ? stored : null;
        Sql.execute(
                connection,
                """
                UPDATE slotless.cdc_readers
                SET delivered_window = ?, delivered_position = ?,
                    run = coalesce(?::bigint, run), run_offset = coalesce(?::jsonb, run_offset)
                WHERE reader_id = ? AND delivered_window <= ? AND run <= ?""",
                windowId,
                stored == null ? null : stored.position().toString(),
                own == null ? null : Long.valueOf(run),
                own == null ? null : own.toJson(),
                readerId,
                windowId,
                latestRun);
    }

    /** See {@code slotless.prune}. */
    boolean prune(long retentionMillis, int limit) throws SQLException {
        return Sql.test(connection, "SELECT slotless.prune(?, ?, ?)", readerId, retentionMillis, limit);
    }

    /** Whether the user has asked to start over, or another task has started. */
    boolean hasNews(long latestRun) throws SQLException {
        return Sql.test(
                connection,
                "SELECT start_over OR run > ? FROM slotless.cdc_readers WHERE reader_id = ?",
                latestRun,
                readerId);
    }

    void rebase(Offset last) throws SQLException {
        Sql.execute(
                connection,
                "SELECT slotless.rebase(?, ?, ?)",
                readerId,
                last.stream(),
                last.position().window());
    }

    /** See {@code slotless.next_window}. With {@code until}, a snapshot, there always is one. */
    Optional<Window> next(Window previous, @Nullable String until) throws SQLException {
        return Sql.first(
                connection,
                "SELECT id, last_end, added FROM slotless.next_window(?, ?, ?::pg_snapshot)",
                row -> new Window(row.getLong(1), row.getLong(2), row.getBoolean(3)),
                readerId,
                previous.id(),
                until);
    }

    /** By table id: the generations under which other lanes published the tables that this one was given. */
    Map<Integer, Long> handedGenerations() throws SQLException {
        return generations(
                "SELECT table_id, handed_generation FROM slotless.cdc_subscriptions WHERE reader_id = ? AND handed_generation IS NOT NULL",
                readerId);
    }

    private Map<Integer, Long> generations(String query, Object... parameters) throws SQLException {
        return Sql.list(connection, query, row -> Map.entry(row.getInt(1), row.getLong(2)), parameters).stream()
                .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** Comes before a truncate record, so that no later start can publish the table under a lower generation. */
    void saveGeneration(int tableId, long generation) throws SQLException {
        Sql.execute(connection, """
                UPDATE slotless.cdc_subscriptions SET generation = greatest(generation, ?)
                WHERE reader_id = ? AND table_id = ? RETURNING slotless.commit_durably()
                """, generation, readerId, tableId);
    }
}
