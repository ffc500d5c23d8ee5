package dev.slotless.sink.transaction;

import static java.util.stream.Collectors.toMap;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.sink.transaction.Step.Kind;
import dev.slotless.sink.write.PlainWrite;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/**
 * One SQL statement that writes to many tables. PostgreSQL checks foreign keys and runs their actions when a statement
 * ends, so within one it does not matter whether a parent or its child comes first.
 */
final class Statement {
    private final StringJoiner parts = new StringJoiner(",\n", "WITH ", "\n");
    private final StringJoiner order = new StringJoiner(" UNION ALL ");
    private final List<Object> parameters = new ArrayList<>();
    private int count;

    private Statement() {}

    /** Writes steps with as few statements as they allow. */
    static void write(Connection connection, List<Step> steps) throws SQLException {
        Map<TableName, Fold> folds = new LinkedHashMap<>();
        for (Step step : steps) {
            if (step.kind() == Kind.TRUNCATE) {
                folds.remove(step.table());
            }
            while (!folds.computeIfAbsent(step.table(), name -> new Fold(step.binding()))
                    .add(step)) {
                run(connection, folds);
            }
            if (step.alone()) {
                run(connection, folds);
            }
        }
        run(connection, folds);
    }

    private static void run(Connection connection, Map<TableName, Fold> folds) throws SQLException {
        Statement statement = new Statement();
        for (Map.Entry<TableName, Fold> entry : folds.entrySet()) {
            Fold fold = entry.getValue();
            if (fold.binding().columns().isEmpty()) {
                statement.change("DELETE FROM " + entry.getKey().quoted());
            } else if (fold.binding().key().isEmpty()) {
                KeylessParts.add(statement, fold);
            } else {
                KeyedParts.add(connection, statement, fold);
            }
        }
        folds.clear();
        var unused = statement.run(connection);
    }

    static void writePlainly(Connection connection, List<PlainWrite> writes) throws SQLException {
        Statement statement = new Statement();
        writes.forEach(write -> statement.change(write.sql(), write.parameters()));
        Map<Integer, Integer> changed = statement.run(connection);
        for (int part = 0; part < writes.size(); part++) {
            writes.get(part).confirm(changed.getOrDefault(part, 0));
        }
    }

    /** How many rows each part has returned. */
    private Map<Integer, Integer> run(Connection connection) throws SQLException {
        return count == 0
                ? Map.of()
                : Sql.list(
                                connection,
                                parts.toString() + order,
                                row -> Map.entry(row.getInt(1), row.getInt(2)),
                                parameters.toArray())
                        .stream()
                        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    void change(String sql, Object[]... values) {
        var unused = part(sql + " RETURNING 1", values);
    }

    /** Adds a part that returns rows, and gives its name. Parts run in the order in which they were added. */
    String part(String sql, Object[]... values) {
        String name = "part" + count;
        parts.add(name + " AS (" + sql + ")");
        order.add("SELECT " + count++ + ", count(*) FROM " + name);
        for (Object[] some : values) {
            Collections.addAll(parameters, some);
        }
        return name;
    }
}
