package dev.slotless.source.catalog;

import dev.slotless.jdbc.TableName;
import dev.slotless.value.PgType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A table's published columns at some time. Compares by identity. */
public final class Layout {

    /** {@code number} is the column's attnum, and {@code sqlType} its type as PostgreSQL prints it. */
    public record Column(int number, String name, boolean required, String sqlType, PgType type) {}

    private final int tableId;
    private final TableName table;
    private final long relation;
    private final List<Column> columns;
    private final List<Integer> key;
    private final Map<String, Integer> indexes = new HashMap<>();

    Layout(int tableId, TableName table, long relation, List<Column> columns, List<Integer> key) {
        this.tableId = tableId;
        this.table = table;
        this.relation = relation;
        this.columns = columns;
        this.key = key;
        for (int i = 0; i < columns.size(); i++) {
            indexes.put(columns.get(i).name(), i);
        }
    }

    public int tableId() {
        return tableId;
    }

    public TableName table() {
        return table;
    }

    public long relation() {
        return relation;
    }

    public List<Column> columns() {
        return columns;
    }

    /** The indexes of the record key's columns. Empty for a keyless table. */
    public List<Integer> key() {
        return key;
    }

    /** Returns -1 for a column that is not published. */
    public int indexOf(String column) {
        return indexes.getOrDefault(column, -1);
    }

    public boolean sameKey(Row one, Row other) {
        for (int index : key) {
            if (!Objects.equals(one.get(index), other.get(index))) {
                return false;
            }
        }
        return true;
    }
}
