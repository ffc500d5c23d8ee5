package dev.slotless.source.read;

import dev.slotless.jdbc.Sql;
import dev.slotless.metrics.Batches;
import dev.slotless.record.Position;
import dev.slotless.source.catalog.Layouts;
import dev.slotless.source.config.SourceConfig;
import java.sql.Array;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Fetches a window's events with {@code slotless.read_events}. */
final class EventPages {

    /** {@code next} is where the following page starts, or null at the window's end. */
    record Page(List<Event> events, @Nullable Position next) {}

    private record Fetched(Event event, boolean pageFull) {}

    private static final String QUERY = """
            SELECT last_event, txid::text::bigint, event_id, (date_part('epoch', created_at) * 1e6)::bigint,
                   layout_id, columns, partition_id::bigint, operation, old_row, new_row, unchanged, page_full
            FROM slotless.read_events(?, ?, ?, ?::text::xid8, ?, ?, ?)""";

    private final Connection connection;
    private final int readerId;
    private final Layouts layouts;
    private final Batches timing;
    private final int maxRows;
    private final long maxBytes;

    EventPages(Connection connection, int readerId, Layouts layouts, SourceConfig config, Batches timing) {
        this.timing = timing;
        this.connection = connection;
        this.readerId = readerId;
        this.layouts = layouts;
        this.maxRows = config.maxBatchSize();
        this.maxBytes = config.maxBatchBytes();
    }

    /** The events at and after a position, in its window. */
    Page fetch(Position from) throws SQLException {
        long start = System.nanoTime();
        List<Fetched> rows = Sql.list(
                connection,
                QUERY,
                row -> new Fetched(
                        new Event(
                                new Position(from.window(), row.getLong(1), row.getLong(2), row.getLong(3), 0),
                                row.getLong(4),
                                layouts.get(row.getInt(5), row.getString(6)),
                                row.getLong(7),
                                row.getString(8),
                                row.getString(9),
                                row.getString(10),
                                numbers(row.getArray(11))),
                        row.getBoolean(12)),
                readerId,
                from.window(),
                from.lastEvent(),
                from.txid(),
                from.event(),
                maxRows,
                maxBytes);
        timing.ended(start);
        List<Event> events = rows.stream().map(Fetched::event).toList();
        if (rows.isEmpty() || !rows.get(rows.size() - 1).pageFull()) {
            return new Page(events, null);
        }
        Position last = events.get(events.size() - 1).position();
        return new Page(events, new Position(last.window(), last.lastEvent(), last.txid(), last.event() + 1, 0));
    }

    private static List<Short> numbers(@Nullable Array array) throws SQLException {
        return array == null ? List.of() : List.of((Short[]) array.getArray());
    }
}
