package dev.slotless.sink.write;

import dev.slotless.jdbc.Sql;
import dev.slotless.record.Operation;
import dev.slotless.sink.table.Binding;
import dev.slotless.sink.table.Row;
import dev.slotless.sink.table.UnchangedValues;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes rows that lack {@link UnchangedValues}. No upsert can heal these, so they need their stored row. */
public final class PartialRows {
    /** Takes the way of any other refusal of a batch, on which its record is found. */
    public static final class Missing extends SQLException {
        private Missing(Row row) {
            super(
                    "It omits the unchanged value of column "
                            + Rows.join(
                                    Rows.whole(row.binding(), List.of()).places().stream()
                                            .filter(place -> UnchangedValues.isKept(
                                                    row.after().get(place)))
                                            .toList(),
                                    ", ",
                                    place -> row.binding().column(place).quoted())
                            + ", and the table has no row with its key to keep that from. Copy the missing rows from"
                            + " the source; if the source has deleted this one since, any row with its key will do. Or,"
                            + " with apply.mode=rows, send such records to a dead-letter queue and run"
                            + " slotless.resnapshot for the table in the source",
                    "02000");
        }
    }

    private PartialRows() {}

    /**
     * The statements that update rows of distinct keys. The caller runs them, and need not confirm them.
     *
     * @throws Missing if the table lacks a row that no snapshot is going to bring
     */
    public static List<PlainWrite> updates(Connection connection, Binding binding, List<Row> rows) throws SQLException {
        if (rows.isEmpty()) {
            return List.of();
        }
        requireStored(
                connection,
                binding,
                rows.stream().filter(row -> row.operation() != Operation.READ).toList());
        List<List<@Nullable String>> texts = rows.stream().map(Row::after).toList();
        for (Rows group : Rows.byColumns(binding, texts)) {
            if (!group.fixed().isEmpty()) {
                Sql.execute(connection, replace(group), group.parameters());
            }
        }
        return PlainWrite.of(PlainWrite.Kind.UPDATE, binding, texts).stream()
                .filter(PlainWrite::isPossible)
                .toList();
    }

    private static void requireStored(Connection connection, Binding binding, List<Row> rows) throws SQLException {
        Rows keys =
                new Rows(binding, binding.key(), rows.stream().map(Row::after).toList());
        // OFFSET keeps the planner from scanning the whole table for a join.
        String query = "SELECT u.n FROM " + keys.relation() + " WHERE NOT EXISTS (SELECT FROM " + keys.table()
                + " WHERE " + keys.sameKey() + (keys.hasArbiter() ? " OFFSET 0" : "") + ")";
        List<Integer> missing = Sql.list(connection, query, found -> found.getInt(1), keys.parameters());
        if (!missing.isEmpty()) {
            throw new Missing(rows.get(missing.get(0) - 1));
        }
    }

    /** Deletes and inserts the rows in which a column changes that no update can set. */
    private static String replace(Rows rows) {
        String values = Rows.join(
                rows.inserted(),
                ", ",
                place -> (rows.places().contains(place) ? rows.input(place) : rows.stored(place)) + " AS c" + place);
        return "WITH gone AS (DELETE FROM " + rows.table() + " USING " + rows.relation() + " WHERE " + rows.sameKey()
                + " AND (" + rows.changesFixed() + ") RETURNING " + values + ") INSERT INTO " + rows.table() + " ("
                + rows.names(rows.inserted()) + ") OVERRIDING SYSTEM VALUE SELECT * FROM gone";
    }
}
