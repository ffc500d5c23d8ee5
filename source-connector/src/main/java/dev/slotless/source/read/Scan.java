package dev.slotless.source.read;

import static java.util.stream.Collectors.joining;

import dev.slotless.jdbc.Sql;
import dev.slotless.source.catalog.Layout;
import dev.slotless.source.catalog.Layouts;
import dev.slotless.source.catalog.Row;
import dev.slotless.source.catalog.SnapshotQueue.Request;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How to read one table for a snapshot.
 *
 * @param from the FROM and WHERE clauses
 * @param order the unique columns to page by; with none, the table is read in one pass
 * @param operatorSchemas where each of those columns' comparison operators live
 * @param estimate the planner's row count
 */
record Scan(Layout layout, String from, List<String> order, List<String> operatorSchemas, long estimate) {

    /** Empty if the table no longer has its name. */
    static Optional<Scan> plan(Connection connection, Layouts layouts, Request request) throws SQLException {
        return Sql.first(
                connection,
                """
                SELECT p.*, pg_get_partition_constraintdef(?::oid) AS bounds
                FROM slotless.snapshot_plan(?) p WHERE in_place""",
                row -> {
                    Layout layout = layouts.get(row.getInt("layout_id"), row.getString("columns"));
                    boolean keyless = layout.key().isEmpty();
                    String from = "FROM " + (row.getBoolean("partitioned") ? "" : "ONLY ")
                            + request.table().quoted() + " AS slotless_row WHERE "
                            + condition(row.getString("row_filter"));
                    if (request.partition() != 0 && !keyless) {
                        // Through the parent, whose grants are the ones that count; the bounds let the planner skip the
                        // rest.
                        from += " AND tableoid = " + request.partition() + " AND " + condition(row.getString("bounds"));
                    }
                    return new Scan(
                            layout,
                            from,
                            keyless
                                    ? List.of()
                                    : List.of((String[])
                                            row.getArray("order_columns").getArray()),
                            List.of((String[]) row.getArray("order_schemas").getArray()),
                            row.getLong("estimate"));
                },
                request.partition(),
                request.tableId());
    }

    private static String condition(@Nullable String sql) {
        return sql == null ? "true" : "(" + sql + "\n)";
    }

    boolean paged() {
        return !order.isEmpty();
    }

    /** COPY gives each value's own text, as the triggers do, and one row at a time, however large they are. */
    String copy(List<String> after, long limit) {
        String select = "SELECT "
                + list(layout.columns().stream().map(Layout.Column::name).toList()) + " " + from;
        if (paged()) {
            select += (after.isEmpty() ? "" : " AND " + beyond(after)) + " ORDER BY " + list(order) + " LIMIT " + limit;
        }
        return "COPY (" + select + ") TO STDOUT";
    }

    List<String> placeOf(Row row) {
        List<String> values = new ArrayList<>(order.size());
        for (String column : order) {
            values.add(Objects.requireNonNull(row.get(layout.indexOf(column))));
        }
        return values;
    }

    /** Keys are compared only here, by the operators that ORDER BY uses. */
    private String beyond(List<String> key) {
        if (operatorSchemas.stream().allMatch("pg_catalog"::equals)) {
            return "(" + list(order) + ") > (" + key.stream().map(Sql::literal).collect(joining(", ")) + ")";
        }
        // A row comparison takes one schema for all its operators, and citext's, say, would be missed.
        int last = order.size() - 1;
        String condition = compare(last, ">", key);
        for (int i = last - 1; i >= 0; i--) {
            condition = "%s AND (%s OR %s)".formatted(compare(i, ">=", key), compare(i, ">", key), condition);
        }
        return condition;
    }

    private String compare(int i, String operator, List<String> key) {
        return "%s OPERATOR(%s.%s) %s"
                .formatted(
                        Sql.identifier(order.get(i)),
                        Sql.identifier(operatorSchemas.get(i)),
                        operator,
                        Sql.literal(key.get(i)));
    }

    private static String list(List<String> columns) {
        return columns.stream().map(Sql::identifier).collect(joining(", "));
    }
}
