package dev.slotless.sink.checkpoint;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.record.ChangeRecord;
import dev.slotless.sink.change.Change;
import dev.slotless.sink.table.Table;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Orders truncates across partitions and tasks. The first record of a higher generation empties the table, wherever it
 * is read, and records of a lower one are dropped.
 *
 * <p>Every batch holds a shared lock on its tables from before it reads their generations, and a batch that empties one
 * holds an exclusive lock. So a batch either commits before the table is emptied, or sees that it was. The locks are
 * advisory, because a table that was never truncated has no row to lock.
 */
public final class Generations {
    private static final long NEVER_TRUNCATED = Long.MIN_VALUE;

    private static final String LOCK = """
            SELECT CASE WHEN exclusive THEN pg_advisory_xact_lock(space, relation::oid::int)::text
                        ELSE pg_advisory_xact_lock_shared(space, relation::oid::int)::text END
            FROM (VALUES (?)) AS s (space), unnest(?::bigint[], ?::boolean[]) AS u (relation, exclusive)
            """;

    private static final String READ = """
            SELECT stream, source_schema, source_table, generation FROM cdc_generation
            WHERE connector_name = ? AND source_table = ANY (?::text[])
            """;

    private static final String SAVE = """
            INSERT INTO cdc_generation (connector_name, stream, source_schema, source_table, generation)
            VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (connector_name, stream, source_schema, source_table)
            DO UPDATE SET generation = excluded.generation
            """;

    private record Source(String stream, String schema, String table) {}

    private final String connector;

    public Generations(String connector) {
        this.connector = connector;
    }

    /** The changes that no truncate outdates, with a truncate exactly where this transaction must empty a table. */
    public List<Change> admit(Connection connection, List<Change> changes, Map<TableName, Table> tables)
            throws SQLException {
        Map<Source, Change> newest = newest(changes);
        lock(connection, newest, tables);
        Map<Source, Long> stored = read(connection, newest.keySet());
        List<Change> admitted = new ArrayList<>(changes.size());
        for (Change change : changes) {
            Source source = source(change);
            if (source == null) {
                admitted.add(change);
                continue;
            }
            long generation = generation(change);
            long current = stored.getOrDefault(source, NEVER_TRUNCATED);
            if (generation < current || generation < generation(requireNonNull(newest.get(source)))) {
                continue;
            }
            if (generation > current) {
                Sql.execute(connection, SAVE, connector, source.stream(), source.schema(), source.table(), generation);
                stored.put(source, generation);
                admitted.add(change.asTruncate());
            }
            if (!change.isTruncate()) {
                admitted.add(change);
            }
        }
        return admitted;
    }

    /** For each source table, a change of its highest generation. */
    private static Map<Source, Change> newest(List<Change> changes) {
        Map<Source, Change> newest = new HashMap<>();
        for (Change change : changes) {
            Source source = source(change);
            if (change.isTruncate() && source != null && generation(change) == NEVER_TRUNCATED) {
                throw change.refused("It is a truncate without a generation, so it cannot be ordered against other"
                        + " partitions. Empty the table yourself, and keep the record out with a Filter transform");
            }
            if (source != null) {
                newest.merge(source, change, (one, other) -> generation(other) > generation(one) ? other : one);
            }
        }
        return newest;
    }

    /** Chooses each lock's mode beforehand, since two tasks that both upgraded a shared lock would deadlock. */
    private void lock(Connection connection, Map<Source, Change> newest, Map<TableName, Table> tables)
            throws SQLException {
        boolean anyTruncated = newest.values().stream().anyMatch(change -> generation(change) != NEVER_TRUNCATED);
        // Generations only rise, so this early read can ask for too strong a lock, but never for too weak a one.
        Map<Source, Long> stored = anyTruncated ? read(connection, newest.keySet()) : Map.of();
        SortedMap<Long, Boolean> exclusive = new TreeMap<>();
        tables.values().forEach(table -> exclusive.put(table.oid(), false));
        newest.forEach((source, change) -> {
            if (generation(change) > stored.getOrDefault(source, NEVER_TRUNCATED)) {
                exclusive.put(requireNonNull(tables.get(change.destination())).oid(), true);
            }
        });
        Sql.execute(
                connection,
                LOCK,
                CheckpointTable.LOCK_SPACE,
                exclusive.keySet().toArray(Long[]::new),
                exclusive.values().toArray(Boolean[]::new));
    }

    private Map<Source, Long> read(Connection connection, Set<Source> sources) throws SQLException {
        Map<Source, Long> stored = new HashMap<>();
        Sql.list(
                        connection,
                        READ,
                        row -> Map.entry(
                                new Source(row.getString(1), row.getString(2), row.getString(3)), row.getLong(4)),
                        connector,
                        sources.stream().map(Source::table).toArray(String[]::new))
                .forEach(entry -> stored.put(entry.getKey(), entry.getValue()));
        return stored;
    }

    private static @Nullable Source source(Change change) {
        ChangeRecord event = change.event();
        return event.sequence() == null
                ? null
                : new Source(event.sequence().origin(), requireNonNullElse(event.schema(), ""), event.table());
    }

    private static long generation(Change change) {
        return requireNonNullElse(change.event().generation(), NEVER_TRUNCATED);
    }
}
