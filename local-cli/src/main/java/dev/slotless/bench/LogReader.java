package dev.slotless.bench;

import dev.slotless.cli.terminal.CommandFailedException;
import dev.slotless.cluster.Wait;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** Reads and prunes the event log with the queries of a version's connector, and publishes nothing. */
final class LogReader {
    /** The two versions differ in the columns that hold the rows. */
    private static final String PAGE = """
            SELECT last_event, txid::text::bigint, event_id, (date_part('epoch', created_at) * 1e6)::bigint,
                   layout_id, columns, partition_id::bigint, operation, %s, page_full
            FROM slotless.read_events(?, ?, ?, ?::text::xid8, ?, ?, ?)""";

    /** The connector's defaults. */
    private static final int PAGE_ROWS = 2048;

    private static final long PAGE_BYTES = 4 << 20;
    private static final int PRUNE_LIMIT = 5000;

    private record Place(long lastEvent, long txid, long event, boolean pageFull) {}

    private final ScratchDatabase database;
    private final String pageQuery;
    private final int id;
    private final long firstWindow;

    /** Subscribes to every captured table, from now on. */
    LogReader(Contender contender, ScratchDatabase database) {
        this.database = database;
        pageQuery = PAGE.formatted(contender == Contender.RELEASE ? "changed_data" : "old_row, new_row, unchanged");
        id = (int) database.number("SELECT reader_id FROM slotless.register('bench', 0, 1)");
        firstWindow = database.number("SELECT first_window FROM slotless.cdc_readers");
        database.execute("""
                INSERT INTO slotless.cdc_subscriptions (reader_id, lead_id, table_id, state, facts, excused)
                SELECT %1$s, %1$s, table_id, 'streaming', '{}', pg_current_snapshot() FROM slotless.cdc_tables""".formatted(id));
    }

    /** Reads all that was logged since it subscribed, and fails unless that is so many events. */
    void read(long expected) {
        database.run(session -> {
            long events = 0;
            for (List<Long> next = after(session, firstWindow); !next.isEmpty(); next = after(session, next.get(0))) {
                events += readWindow(session, next.get(0));
            }
            if (events != expected) {
                throw new CommandFailedException("Read %s events from a log of %s.".formatted(events, expected));
            }
        });
    }

    private List<Long> after(Connection session, long window) throws SQLException {
        return Sql.list(session, "SELECT id FROM slotless.next_window(?, ?, NULL)", row -> row.getLong(1), id, window);
    }

    private long readWindow(Connection session, long window) throws SQLException {
        long events = 0;
        for (Place last = new Place(0, 0, -1, true); last.pageFull(); ) {
            List<Place> page = Sql.list(
                    session,
                    pageQuery,
                    LogReader::place,
                    id,
                    window,
                    last.lastEvent(),
                    last.txid(),
                    last.event() + 1,
                    PAGE_ROWS,
                    PAGE_BYTES);
            if (page.isEmpty()) {
                break;
            }
            events += page.size();
            last = page.get(page.size() - 1);
        }
        return events;
    }

    private static Place place(ResultSet row) throws SQLException {
        return new Place(row.getLong(1), row.getLong(2), row.getLong(3), row.getBoolean("page_full"));
    }

    /** Takes all that it has read for delivered, and prunes until the log is empty. */
    void prune() {
        database.execute(
                "UPDATE slotless.cdc_readers SET delivered_window = (SELECT max(window_id) FROM slotless.cdc_windows)");
        Wait.until("the event log to be pruned", () -> {
            database.run(session -> {
                boolean more = true;
                while (more) {
                    more = Sql.test(session, "SELECT slotless.prune(?, 0, ?)", id, PRUNE_LIMIT);
                }
            });
            return !database.finds("SELECT 1 FROM slotless.cdc_events LIMIT 1");
        });
    }
}
