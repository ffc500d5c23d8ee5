package dev.slotless.sink.postgres;

import dev.slotless.sink.progress.ProgressStore;
import dev.slotless.sink.progress.ProgressStore.Generations.SourceTable;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;

/** The owner of {@code cdc_generation}. Its locks are advisory, because a table that was never truncated has no row. */
final class GenerationStore implements ProgressStore.Generations {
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

    private final SqlSession sql;
    private final String connector;

    GenerationStore(SqlSession sql, String connector) {
        this.sql = sql;
        this.connector = connector;
    }

    @Override
    public void lock(SortedMap<Long, Boolean> exclusive) {
        sql.execute(
                LOCK,
                SqlSession.LOCK_SPACE,
                exclusive.keySet().toArray(Long[]::new),
                exclusive.values().toArray(Boolean[]::new));
    }

    @Override
    public Map<SourceTable, Long> read(Set<SourceTable> tables) {
        return sql.map(
                READ,
                row -> Map.entry(new SourceTable(row.getString(1), row.getString(2), row.getString(3)), row.getLong(4)),
                connector,
                tables.stream().map(SourceTable::table).toArray(String[]::new));
    }

    @Override
    public void save(SourceTable table, long generation) {
        sql.execute(SAVE, connector, table.stream(), table.schema(), table.table(), generation);
    }
}
