package dev.slotless.sink.table;

import static java.util.stream.Collectors.toUnmodifiableMap;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.sink.change.Change;
import dev.slotless.sink.table.Table.Column;
import dev.slotless.sink.table.Table.UniqueIndex;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the tables that changes go to, and remembers them until their columns change. */
public final class Catalog {
    private static final String COLUMNS = Sql.resource(Catalog.class, "columns.sql");

    // Any change of a column gives its pg_attribute row a new xmin.
    private static final String VERSIONS = """
            SELECT coalesce(c.oid, 0), (SELECT sum(xmin::text::bigint) FROM pg_attribute WHERE attrelid = c.oid)
            FROM unnest(?::name[], ?::name[]) WITH ORDINALITY AS wanted (schema_name, table_name, n)
            LEFT JOIN pg_namespace s ON s.nspname = schema_name
            LEFT JOIN pg_class c ON c.relnamespace = s.oid AND c.relname = table_name
            ORDER BY n
            """;

    private static final String UNIQUES = """
            SELECT indexrelid::regclass::text,
                   ARRAY(SELECT attname::text FROM pg_attribute
                         WHERE attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])),
                   indisvalid AND indimmediate AND indpred IS NULL AND indexprs IS NULL
            FROM pg_index WHERE indrelid = ?::oid AND indisunique
            """;

    private static final String FOREIGN_KEYS =
            "SELECT conname FROM pg_constraint WHERE conrelid = ?::oid AND contype = 'f' AND conparentid = 0";

    private record Version(long oid, long columns) {}

    private record Known(Version version, Table table) {}

    private final Map<TableName, Known> known = new HashMap<>();

    /**
     * The tables of these changes. It asks each time whether they were altered, because a cast to a column's former type
     * could round a value without any error.
     */
    public Map<TableName, Table> resolve(Connection connection, List<Change> changes) throws SQLException {
        Map<TableName, Change> firsts = new LinkedHashMap<>();
        changes.forEach(change -> firsts.putIfAbsent(change.destination(), change));
        List<Version> versions = Sql.list(
                connection,
                VERSIONS,
                row -> new Version(row.getLong(1), row.getLong(2)),
                firsts.keySet().stream().map(TableName::schema).toArray(String[]::new),
                firsts.keySet().stream().map(TableName::table).toArray(String[]::new));
        Map<TableName, Table> tables = new HashMap<>();
        for (Change change : firsts.values()) {
            tables.put(change.destination(), table(connection, change, versions.get(tables.size())));
        }
        return tables;
    }

    /** For after a failed statement, which may have counted on an index that is gone. */
    public void forget() {
        known.clear();
    }

    private Table table(Connection connection, Change change, Version version) throws SQLException {
        if (version.oid() == 0) {
            throw change.refused("The table does not exist. Create it, or name another in table.name.format");
        }
        Known entry = known.get(change.destination());
        if (entry == null || !entry.version().equals(version)) {
            entry = new Known(version, describe(connection, change.destination(), version.oid()));
            known.put(change.destination(), entry);
        }
        return entry.table();
    }

    private static Table describe(Connection connection, TableName name, long oid) throws SQLException {
        List<Column> columns = Sql.list(
                connection,
                COLUMNS,
                row -> new Column(
                        row.getString("attname"),
                        row.getString("input_type"),
                        row.getString("match_type"),
                        row.getBoolean("generated"),
                        row.getBoolean("always_identity")),
                oid);
        List<UniqueIndex> uniques = Sql.list(
                connection,
                UNIQUES,
                row -> new UniqueIndex(
                        row.getString(1), Set.of((String[]) row.getArray(2).getArray()), row.getBoolean(3)),
                oid);
        return new Table(
                name,
                oid,
                columns.stream().collect(toUnmodifiableMap(Column::name, column -> column)),
                uniques,
                Sql.list(connection, FOREIGN_KEYS, row -> row.getString(1), oid));
    }
}
