package dev.slotless.sink.write;

import static dev.slotless.sink.write.Rows.join;

import dev.slotless.jdbc.Sql;
import dev.slotless.record.Operation;
import dev.slotless.sink.table.Binding;
import dev.slotless.sink.table.Row;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes to a table without a key, where equal rows are legal and every change counts. Changes keep their order, and
 * neighbours of one kind share a statement, because finding an old row takes a scan of the table.
 */
public final class KeylessWrites {
    /**
     * Pairs each old row with one stored row of its own: the n-th request for an image gets the n-th copy. Images are
     * compared as text, since types such as json and point have no equality.
     */
    private static final String HITS = """
            WITH sought AS (
                SELECT n, image, row_number() OVER (PARTITION BY image ORDER BY n) AS copy
                FROM (SELECT u.n, ROW(%s)::text AS image FROM %s) images
            ), stored AS MATERIALIZED (
                SELECT relation, tid, image, row_number() OVER (PARTITION BY image) AS copy
                FROM (SELECT t.tableoid AS relation, t.ctid AS tid, ROW(%s)::text AS image FROM %s) images
                WHERE image IN (SELECT image FROM sought)
            ), hit AS (SELECT n, relation, tid FROM sought JOIN stored USING (image, copy))
            """;

    public static final String IS_HIT = "t.tableoid = hit.relation AND t.ctid = hit.tid";

    private KeylessWrites() {}

    /** Returns how many updates and deletes found no row. */
    static int write(Connection connection, Binding binding, List<Row> rows) throws SQLException {
        int missed = 0;
        List<Row> run = new ArrayList<>();
        Set<List<@Nullable String>> written = new HashSet<>();
        for (Row row : rows) {
            // A statement does not see its own writes, so a row's second update needs another.
            if (!run.isEmpty() && (row.operation() != run.get(0).operation() || written.contains(row.before()))) {
                missed += writeRun(connection, binding, run);
                run.clear();
                written.clear();
            }
            run.add(row);
            if (row.operation() == Operation.UPDATE) {
                written.add(row.after());
            }
        }
        return missed + writeRun(connection, binding, run);
    }

    private static int writeRun(Connection connection, Binding binding, List<Row> run) throws SQLException {
        Rows before = new Rows(
                binding,
                binding.places(column -> !column.generated()),
                run.stream().map(Row::before).toList());
        Rows after = Rows.whole(binding, run.stream().map(Row::after).toList());
        return switch (run.get(0).operation()) {
            case DELETE -> delete(connection, before);
            case UPDATE -> update(connection, before, after);
            default -> {
                insert(connection, after);
                yield 0;
            }
        };
    }

    private static void insert(Connection connection, Rows rows) throws SQLException {
        if (!rows.isEmpty()) {
            Sql.execute(connection, rows.insert(), rows.parameters());
        }
    }

    private static int delete(Connection connection, Rows rows) throws SQLException {
        return rows.texts().size()
                - Sql.execute(
                        connection,
                        hits(rows) + "DELETE FROM " + rows.table() + " USING hit WHERE " + IS_HIT,
                        rows.parameters());
    }

    /** Inserts the new row where the old one is not found. */
    private static int update(Connection connection, Rows before, Rows after) throws SQLException {
        if (after.updatable().isEmpty() || changesFixedColumn(before, after)) {
            int missed = delete(connection, before);
            insert(connection, after);
            return missed;
        }
        Set<Integer> updated = new HashSet<>(Sql.list(
                connection,
                hits(before) + "UPDATE " + after.table() + " SET " + after.assignments(after::input) + " FROM hit, "
                        + after.relation() + " WHERE u.n = hit.n AND " + IS_HIT + " RETURNING hit.n",
                row -> row.getInt(1) - 1,
                Stream.concat(Arrays.stream(before.parameters()), Arrays.stream(after.parameters()))
                        .toArray()));
        List<List<@Nullable String>> missed = IntStream.range(0, after.texts().size())
                .filter(row -> !updated.contains(row))
                .mapToObj(after.texts()::get)
                .toList();
        insert(connection, Rows.whole(after.binding(), missed));
        return missed.size();
    }

    private static boolean changesFixedColumn(Rows before, Rows after) {
        for (int place : after.fixed()) {
            for (int row = 0; row < after.texts().size(); row++) {
                if (!Objects.equals(
                        before.texts().get(row).get(place),
                        after.texts().get(row).get(place))) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Begins a query with {@code hit}, the stored row that each of these rows is paired with. */
    public static String hits(Rows rows) {
        return HITS.formatted(
                join(rows.places(), ", ", place -> rows.sought(place) + "::text"),
                rows.relation(),
                join(rows.places(), ", ", place -> rows.stored(place) + "::text"),
                rows.table());
    }
}
