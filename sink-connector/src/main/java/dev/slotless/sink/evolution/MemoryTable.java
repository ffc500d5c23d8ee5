package dev.slotless.sink.evolution;

import dev.slotless.jdbc.Sql;
import dev.slotless.record.Json;
import dev.slotless.record.Position;
import dev.slotless.sink.evolution.Holding.State;
import dev.slotless.sink.table.Table;
import dev.slotless.sink.table.Table.Column;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * One connector's rows of {@code cdc_columns}. A destination column is found by its number, which a rename by hand
 * keeps. A new table or a restored dump numbers its columns afresh, and then the names count.
 */
final class MemoryTable {
    private static final int FORMAT = 1;

    private static final String KEY =
            "(connector_name, stream, source_schema, source_table, destination_schema, destination_table)";

    private static final String READ = "SELECT *, xmin::text::bigint = saved_by % 4294967296 AS original"
            + " FROM cdc_columns WHERE " + KEY + " = (?, ?, ?, ?, ?, ?)";

    private static final String INSERT = """
            INSERT INTO cdc_columns (connector_name, stream, source_schema, source_table, destination_schema,
                                     destination_table, destination_oid, as_of, columns, saved_by)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?::jsonb, ?::jsonb, txid_current())
            ON CONFLICT""" + KEY;

    private static final String REPLACE = " DO UPDATE SET (destination_oid, as_of, columns, saved_by)"
            + " = (excluded.destination_oid, excluded.as_of, excluded.columns, excluded.saved_by)";

    /**
     * A row that was read.
     *
     * @param current whether it has the names and numbers that the table's columns have now
     */
    record Stored(Position position, List<Holding> holdings, boolean current) {
        Memory memory() {
            return new Memory(position, holdings);
        }

        boolean says(Memory memory) {
            return current && position.equals(memory.position()) && holdings.equals(memory.holdings());
        }
    }

    private final String connector;

    MemoryTable(String connector) {
        this.connector = connector;
    }

    Optional<Stored> read(Connection connection, Route route, Table table) throws SQLException {
        return Sql.first(
                connection, READ, row -> stored(row, route, table), key(route).toArray());
    }

    void save(Connection connection, Route route, Table table, Memory memory) throws SQLException {
        insert(connection, REPLACE, route, table, memory);
    }

    void saveIfAbsent(Connection connection, Route route, Table table, Memory memory) throws SQLException {
        insert(connection, " DO NOTHING", route, table, memory);
    }

    private void insert(Connection connection, String action, Route route, Table table, Memory memory)
            throws SQLException {
        List<Object> values = key(route);
        values.addAll(List.of(table.oid(), memory.position().toString(), Json.write(encode(memory.holdings(), table))));
        Sql.execute(connection, INSERT + action, values.toArray());
    }

    private List<Object> key(Route route) {
        return new ArrayList<>(List.of(
                connector,
                route.stream(),
                route.source().schema(),
                route.source().table(),
                route.destination().schema(),
                route.destination().table()));
    }

    private Stored stored(ResultSet row, Route route, Table table) throws SQLException {
        String subject = "The row of cdc_columns for connector " + connector + " and table " + route.destination();
        if (row.getInt("format") > FORMAT) {
            throw new ConnectException(subject + " has format " + row.getInt("format")
                    + ", and this version of Slotless reads up to " + FORMAT + ". Upgrade it.");
        }
        boolean numbered = row.getBoolean("original") && row.getLong("destination_oid") == table.oid();
        try {
            if (!(Json.read(row.getString("columns")) instanceof List<?> columns)) {
                throw new IllegalArgumentException("The columns are no JSON array");
            }
            List<Holding> holdings =
                    columns.stream().map(json -> decode(json, table, numbered)).toList();
            return new Stored(
                    Position.parse(Json.write(Json.read(row.getString("as_of")))),
                    holdings,
                    numbered && encode(holdings, table).equals(columns));
        } catch (IllegalArgumentException e) {
            throw new ConnectException(
                    subject + " is damaged. Give the table's columns the source's names, delete the row, and restart"
                            + " the task.",
                    e);
        }
    }

    private static List<List<@Nullable Object>> encode(List<Holding> holdings, Table table) {
        List<List<@Nullable Object>> rows = new ArrayList<>();
        for (Holding held : holdings) {
            Column column = held.column() == null ? null : table.columns().get(held.column());
            rows.add(Arrays.<@Nullable Object>asList(
                    held.relation(),
                    (long) held.number(),
                    held.name(),
                    held.type(),
                    held.state().name(),
                    column == null ? 0L : (long) column.number(),
                    held.column()));
        }
        return rows;
    }

    private static Holding decode(@Nullable Object json, Table table, boolean numbered) {
        if (json instanceof List<?> parts
                && parts.size() == 7
                && parts.get(0) instanceof Long relation
                && parts.get(1) instanceof Long number
                && parts.get(2) instanceof String name
                && parts.get(3) instanceof String type
                && parts.get(4) instanceof String state
                && parts.get(5) instanceof Long place) {
            String column = table.columns().values().stream()
                    .filter(found ->
                            numbered ? found.number() == place : found.name().equals(parts.get(6)))
                    .map(Column::name)
                    .findFirst()
                    .orElse(null);
            return new Holding(relation, number.intValue(), name, type, State.valueOf(state), column);
        }
        throw new IllegalArgumentException("A column has not its seven parts");
    }
}
