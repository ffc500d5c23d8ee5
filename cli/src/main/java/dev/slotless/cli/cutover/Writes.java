package dev.slotless.cli.cutover;

import dev.slotless.cli.pipeline.DatabaseSession;
import dev.slotless.cli.pipeline.Pipeline;
import dev.slotless.cli.pipeline.SourceInstant;
import dev.slotless.cli.terminal.Pause;
import dev.slotless.jdbc.Deadline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Tells whether the captured tables have been written to since it was made. */
final class Writes implements AutoCloseable {
    private static final Duration INTERVAL = Duration.ofMillis(100);

    private static final String TABLES = """
            WITH tables AS (
                SELECT t.table_id, t.relation, t.schema_name || '.' || t.table_name AS name, s.state
                FROM slotless.cdc_readers JOIN slotless.cdc_subscriptions s USING (reader_id) JOIN slotless.cdc_tables t USING (table_id)
                WHERE connector_name = ? AND s.state <> 'off')
            """;
    private static final String UNWATCHED = TABLES + """
            SELECT format('%s has no triggers under snapshot.mode=initial_only, so its writes cannot be seen.', name)
            FROM tables WHERE state <> 'streaming'""";

    /** A prepared transaction's lock has no process. */
    private static final String OPEN = TABLES + """
            SELECT DISTINCT format('%s has written to %s and is still open.', coalesce('The transaction of process ' || l.pid, 'A prepared transaction'), name)
            FROM tables, slotless.members(tables.relation) m JOIN pg_locks l ON l.relation = m.oid
            WHERE l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
              AND l.mode IN ('RowExclusiveLock', 'AccessExclusiveLock')""";

    private static final String COMMITTED = TABLES + """
            SELECT format('%s is still being written to: %s changes since this check began.', name, count(*))
            FROM slotless.events_after(?::pg_snapshot) JOIN tables USING (table_id) GROUP BY name ORDER BY name""";

    private final Pipeline pipeline;
    private final SourceInstant mark;

    Writes(Pipeline pipeline) {
        this.pipeline = pipeline;
        mark = new SourceInstant(pipeline);
    }

    /** A sentence for each. The open transactions come first, so that one which commits in between is not missed. */
    List<String> found() {
        try (DatabaseSession source = pipeline.openSource()) {
            source.begin();
            List<String> found = new ArrayList<>(source.list(UNWATCHED, row -> row.getString(1), pipeline.source()));
            found.addAll(source.list(OPEN, row -> row.getString(1), pipeline.source()));
            found.addAll(source.list(COMMITTED, row -> row.getString(1), pipeline.source(), mark.snapshot()));
            mark.confirm();
            return found;
        }
    }

    /** Lets time pass, and keeps the mark's session meanwhile. */
    void watch(Duration time) {
        for (Deadline end = Deadline.in(time); !end.passed(); mark.confirm()) {
            Pause.of(INTERVAL);
        }
    }

    @Override
    public void close() {
        mark.close();
    }
}
