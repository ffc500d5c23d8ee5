package dev.slotless.cli.verify;

import static java.util.stream.Collectors.joining;

import dev.slotless.cli.pipeline.Pipeline;
import dev.slotless.cli.pipeline.Session;
import dev.slotless.cli.verify.Hashes.Method;
import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import java.util.List;

/**
 * One snapshot of each database. The destination's holds all that was committed before a mark, and the source's is taken
 * after it. So a row can rightly differ only if it has an event between the mark and the source's snapshot.
 */
record Views(Session source, Session destination, Method method, String mark) implements AutoCloseable {

    // The lock is that of any SELECT. It comes first, because to an older snapshot a rewritten table looks empty.
    private static final String BEGIN =
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY;" + Sql.PIN_TEXT_FORMS + """
            ; SET LOCAL standard_conforming_strings = on; SET LOCAL row_security = off; SET LOCAL jit = off;
            SET LOCAL work_mem = '32MB'; SET LOCAL lock_timeout = '30s';
            SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
            """;

    /** What changes rows without naming their keys, and what the connector has yet to answer with a snapshot. */
    private static final String UNSETTLED = """
            SELECT (SELECT count(*) FROM slotless.cdc_snapshots) <> ? OR s.remedy IS NOT NULL OR r.start_over
                   OR (? AND slotless.observe(t, NULL) - 'key' <> s.facts - 'key')
                   OR EXISTS (SELECT FROM slotless.events_after(?::pg_snapshot) e WHERE e.table_id = t.table_id
                              AND (e.operation IN ('TRUNCATE', 'TRUNCATE PARTITION', 'ERROR')
                                   OR e.layout_id <> t.layout_id OR e.columns IS NOT NULL))
            FROM slotless.cdc_tables t JOIN slotless.cdc_subscriptions s USING (table_id) JOIN slotless.cdc_readers r USING (reader_id)
            WHERE t.table_id = ? AND r.connector_name = ?""";

    static Views open(Pipeline pipeline, List<Route> routes, String mark) {
        Session destination = pipeline.openDestination();
        Session source = pipeline.openSource();
        Method method = Method.agreedBy(source, destination);
        List<TableName> present = routes.stream()
                .map(Route::destination)
                .filter(table -> destination.has(table.quoted()))
                .toList();
        begin(destination, present);
        begin(source, routes.stream().map(Route::source).toList());
        // Takes over from the mark, because an older snapshot does not survive the pruning of the log.
        source.script("SELECT slotless.hold_pruning()");
        return new Views(source, destination, method, mark);
    }

    private static void begin(Session session, List<TableName> tables) {
        session.commit();
        session.script(BEGIN
                + tables.stream()
                        .map(table -> "LOCK TABLE " + table.quoted() + " IN ACCESS SHARE MODE;")
                        .collect(joining())
                + "SELECT 1");
    }

    /** The text of a regclass and its kin depends on the path, by which the sink's own tables are no longer found. */
    void pinSearchPath() {
        List.of(source, destination).forEach(session -> session.script("SET LOCAL search_path = pg_catalog, pg_temp"));
    }

    /** A query for a table's events since the mark. */
    String eventsOf(Route route) {
        return "SELECT changed_data FROM slotless.events_after(" + Sql.literal(mark) + ") WHERE table_id = "
                + route.tableId();
    }

    /** Whether the table's differences may be the pipeline's next work, although no event names their keys. */
    boolean isUnsettled(Pipeline pipeline, Route route, long requestsAtMark) {
        boolean watched = !pipeline.state(pipeline.source()).halted();
        return source.test(UNSETTLED, requestsAtMark, watched, mark, route.tableId(), pipeline.source());
    }

    @Override
    public void close() {
        source.close();
        destination.close();
    }
}
