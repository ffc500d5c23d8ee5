package dev.slotless.sink.table;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toUnmodifiableMap;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.sink.table.Table.Column;
import dev.slotless.sink.table.Table.UniqueIndex;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the tables that changes go to, and remembers them until their columns or indexes change. */
public final class Catalog {
    private static final String COLUMNS = Sql.resource(Catalog.class, "columns.sql");

    // Any change of a column or an index gives its row a new xmin. The subqueries hide the arrays' lengths, so that the
    // server keeps one plan for all of them.
    private static final String VERSIONS = """
            SELECT coalesce(c.oid, 0), (SELECT sum(xmin::text::bigint) FROM pg_attribute WHERE attrelid = c.oid),
                   (SELECT sum(xmin::text::bigint) FROM pg_index WHERE indrelid = c.oid), c.relhasrules
            FROM unnest((SELECT ?::name[]), (SELECT ?::name[])) WITH ORDINALITY AS wanted (schema_name, table_name, n)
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

    private record Version(long oid, long columns, long indexes, boolean rules) {}

    private record Known(Version version, Table table) {}

    private final Map<TableName, Known> known = new HashMap<>();

    /**
     * These tables, which nobody can alter until the transaction ends. It asks each time whether they were altered,
     * because a column's former name could misplace a value, and its former type round one, without any error.
     */
    public Map<TableName, Table> resolve(Connection connection, Collection<TableName> wanted) throws SQLException {
        List<TableName> names = List.copyOf(wanted);
        List<TableName> locked = names.stream().filter(known::containsKey).toList();
        List<Version> versions = versions(connection, locked, names);
        List<TableName> present = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            if (versions.get(i).oid() != 0) {
                present.add(names.get(i));
            }
        }
        if (!present.equals(locked)) {
            versions = versions(connection, present, names);
        }
        Map<TableName, Table> tables = new HashMap<>();
        for (TableName name : names) {
            tables.put(name, table(connection, name, versions.get(tables.size())));
        }
        return tables;
    }

    /** For a table that this transaction has altered: a second change of a column leaves its version as it is. */
    public Table resolve(Connection connection, TableName name) throws SQLException {
        known.remove(name);
        return requireNonNull(resolve(connection, List.of(name)).get(name));
    }

    /** Takes the locks in the same round trip, but in statements of their own, so that the query sees all before them. */
    private static List<Version> versions(Connection connection, List<TableName> locks, List<TableName> names)
            throws SQLException {
        String locking = locks.stream()
                .map(name -> "SELECT FROM ONLY " + name.quoted() + " WHERE false;")
                .collect(joining());
        try (PreparedStatement statement = connection.prepareStatement(locking + VERSIONS)) {
            statement.setObject(1, names.stream().map(TableName::schema).toArray(String[]::new));
            statement.setObject(2, names.stream().map(TableName::table).toArray(String[]::new));
            statement.execute();
            for (int i = 0; i < locks.size(); i++) {
                statement.getMoreResults();
            }
            List<Version> versions = new ArrayList<>();
            try (ResultSet rows = statement.getResultSet()) {
                while (rows.next()) {
                    versions.add(new Version(rows.getLong(1), rows.getLong(2), rows.getLong(3), rows.getBoolean(4)));
                }
            }
            return versions;
        }
    }

    /** For after a failed statement, which may have counted on a table or an index that is gone. */
    public void forget() {
        known.clear();
    }

    private Table table(Connection connection, TableName name, Version version) throws SQLException {
        if (version.oid() == 0) {
            return new Table(name, 0, Map.of(), List.of(), List.of(), false);
        }
        Known entry = known.get(name);
        if (entry == null || !entry.version().equals(version)) {
            entry = new Known(version, describe(connection, name, version));
            known.put(name, entry);
        }
        return entry.table();
    }

    private static Table describe(Connection connection, TableName name, Version version) throws SQLException {
        long oid = version.oid();
        List<Column> columns = Sql.list(
                connection,
                COLUMNS,
                row -> new Column(
                        row.getInt("attnum"),
                        row.getString("attname"),
                        row.getString("own_type"),
                        row.getString("input_type"),
                        row.getString("match_type"),
                        row.getBoolean("generated"),
                        row.getBoolean("always_identity"),
                        row.getBoolean("not_null"),
                        row.getBoolean("has_default")),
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
                Sql.list(connection, FOREIGN_KEYS, row -> row.getString(1), oid),
                version.rules());
    }
}
