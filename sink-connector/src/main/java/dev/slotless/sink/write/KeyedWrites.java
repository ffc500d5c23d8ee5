package dev.slotless.sink.write;

import dev.slotless.jdbc.Sql;
import dev.slotless.record.Operation;
import dev.slotless.sink.table.Binding;
import dev.slotless.sink.table.Row;
import dev.slotless.sink.table.UnchangedValues;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes each key's last change. Whatever is no delete is an upsert, because an update can overtake the snapshot's copy
 * of its row. Only a row that lacks values is not.
 */
final class KeyedWrites {
    private KeyedWrites() {}

    static void write(Connection connection, Binding binding, List<Row> rows) throws SQLException {
        Map<List<@Nullable String>, Row> last = new LinkedHashMap<>();
        for (Row row : rows) {
            Row earlier = last.put(row.key(), row);
            if (earlier != null && row.isPartial()) {
                if (earlier.isDelete()) {
                    // Written one by one, the update finds its row missing.
                    throw new Mismatch();
                }
                last.put(
                        row.key(),
                        new Row(
                                binding,
                                row.operation(),
                                List.of(),
                                UnchangedValues.merge(earlier.after(), row.after())));
            }
        }
        List<Row> partial = new ArrayList<>();
        List<List<@Nullable String>> gone = new ArrayList<>();
        List<List<@Nullable String>> present = new ArrayList<>();
        for (Row row : last.values()) {
            if (row.isDelete()) {
                gone.add(row.before());
            } else if (row.isPartial()) {
                partial.add(row);
            } else {
                present.add(row.after());
            }
        }
        // Deletes go first: they free unique values, and keys that differ in text alone, such as 1.0 and 1.00.
        if (!gone.isEmpty()) {
            Rows keys = new Rows(binding, binding.key(), gone);
            Sql.execute(connection, delete(keys), keys.parameters());
        }
        for (PlainWrite update : PartialRows.updates(connection, binding, partial)) {
            Sql.execute(connection, update.sql(), update.parameters());
        }
        if (!present.isEmpty()) {
            Rows values = Rows.whole(binding, present);
            Object[] parameters = values.parameters();
            for (String statement : upsert(values)) {
                Sql.execute(connection, statement, parameters);
            }
        }
    }

    /** How many of the changes, taken in order, would not find as many rows as the source had: none, or one. */
    static int mismatches(Connection connection, Binding binding, List<Row> rows) throws SQLException {
        Map<List<@Nullable String>, Row> first = new LinkedHashMap<>();
        rows.forEach(row -> first.putIfAbsent(row.key(), row));
        List<Row> sought = first.values().stream()
                .filter(row -> row.operation() != Operation.READ)
                .toList();
        Map<List<@Nullable String>, Integer> stored = new HashMap<>();
        if (!sought.isEmpty()) {
            Rows keys = new Rows(
                    binding,
                    binding.key(),
                    sought.stream()
                            .map(row -> row.isDelete() ? row.before() : row.after())
                            .toList());
            String sql = "SELECT u.n FROM " + keys.relation() + " JOIN " + keys.table() + " ON " + keys.sameKey();
            for (int n : Sql.list(connection, sql, found -> found.getInt(1), keys.parameters())) {
                stored.merge(sought.get(n - 1).key(), 1, Integer::sum);
            }
        }
        int mismatches = 0;
        for (Row row : rows) {
            Integer found = stored.put(row.key(), row.isDelete() ? 0 : 1);
            int expected = row.operation() == Operation.CREATE ? 0 : 1;
            if (row.operation() != Operation.READ && expected != (found == null ? 0 : found)) {
                mismatches++;
            }
        }
        return mismatches;
    }

    private static String delete(Rows rows) {
        return "DELETE FROM " + rows.table() + " USING " + rows.relation() + " WHERE " + rows.sameKey();
    }

    private static List<String> upsert(Rows rows) {
        List<String> statements = new ArrayList<>();
        if (!rows.fixed().isEmpty()) {
            statements.add(delete(rows) + " AND (" + rows.changesFixed() + ")");
        }
        if (rows.hasArbiter()) {
            statements.add(rows.upsert());
            return statements;
        }
        if (!rows.updatable().isEmpty()) {
            statements.add("UPDATE " + rows.table() + " SET " + rows.assignments(rows::input) + " FROM "
                    + rows.relation() + " WHERE " + rows.sameKey());
        }
        statements.add(
                rows.insert() + " WHERE NOT EXISTS (SELECT FROM " + rows.table() + " WHERE " + rows.sameKey() + ")");
        return statements;
    }
}
