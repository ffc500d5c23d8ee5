package dev.slotless.sink.table;

import static java.util.stream.Collectors.joining;

import dev.slotless.jdbc.Sql;
import dev.slotless.sink.table.Table.Column;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Some rows of one table as a batch's changes leave them, before any is written. Values are text by column name. */
final class KnownRows {
    /** A row's key columns and their texts. */
    record RowKey(List<Column> columns, List<@Nullable String> texts) {}

    private final Table table;
    private final Set<RowKey> wantedKeys = new LinkedHashSet<>();
    private final Set<Column> wantedColumns = new LinkedHashSet<>();
    private final Map<RowKey, Map<String, @Nullable String>> rows = new HashMap<>();

    KnownRows(Table table) {
        this.table = table;
    }

    void want(RowKey key, List<Column> columns) {
        wantedKeys.add(key);
        wantedColumns.addAll(columns);
    }

    boolean wants(RowKey key) {
        return wantedKeys.contains(key);
    }

    /** Reads all that is wanted, with one query unless the table's key changes within the batch. */
    void load(Connection connection) throws SQLException {
        Map<List<Column>, List<RowKey>> groups = new HashMap<>();
        wantedKeys.forEach(key ->
                groups.computeIfAbsent(key.columns(), same -> new ArrayList<>()).add(key));
        for (List<RowKey> keys : groups.values()) {
            load(connection, keys);
        }
    }

    private void load(Connection connection, List<RowKey> keys) throws SQLException {
        List<Column> key = keys.get(0).columns();
        List<Integer> places = IntStream.range(0, key.size()).boxed().toList();
        String query = "SELECT u.n%s FROM unnest(%s) WITH ORDINALITY AS u (%s, n) JOIN %s AS t ON %s"
                .formatted(
                        wantedColumns.stream()
                                .map(column -> ", t." + column.quoted() + "::text")
                                .collect(joining()),
                        String.join(", ", Collections.nCopies(key.size(), "?::text[]")),
                        places.stream().map(place -> "c" + place).collect(joining(", ")),
                        table.name().quoted(),
                        places.stream()
                                .map(place -> "t." + key.get(place).quoted() + " = u.c" + place + "::"
                                        + key.get(place).matchType())
                                .collect(joining(" AND ")));
        Object[] parameters = places.stream()
                .map(place -> keys.stream().map(each -> each.texts().get(place)).toArray(String[]::new))
                .toArray();
        Sql.list(
                        connection,
                        query,
                        row -> {
                            Map<String, @Nullable String> values = new HashMap<>();
                            for (Column column : wantedColumns) {
                                values.put(column.name(), row.getString(values.size() + 2));
                            }
                            return Map.entry(keys.get(row.getInt(1) - 1), values);
                        },
                        parameters)
                .forEach(found -> rows.put(found.getKey(), found.getValue()));
    }

    /** Null if there is no such row. */
    @Nullable
    Map<String, @Nullable String> get(RowKey key) {
        return rows.get(key);
    }

    void write(RowKey key, Map<String, @Nullable String> values) {
        rows.computeIfAbsent(key, absent -> new HashMap<>()).putAll(values);
    }

    @Nullable
    Map<String, @Nullable String> delete(RowKey key) {
        return rows.remove(key);
    }

    void truncate() {
        rows.clear();
    }
}
