package dev.slotless.sink.transaction;

import static dev.slotless.sink.write.KeylessWrites.IS_HIT;
import static dev.slotless.sink.write.Rows.join;

import dev.slotless.jdbc.Sql;
import dev.slotless.sink.table.Binding;
import dev.slotless.sink.table.Row;
import dev.slotless.sink.table.Table.Column;
import dev.slotless.sink.transaction.Step.Kind;
import dev.slotless.sink.write.PartialRows;
import dev.slotless.sink.write.PlainWrite;
import dev.slotless.sink.write.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A statement's parts for a table with a key: deletes, which free unique values, then key changes, then upserts. */
final class KeyedParts {
    private KeyedParts() {}

    static void add(Connection connection, Statement statement, Fold fold) throws SQLException {
        Binding binding = fold.binding();
        List<Step> deletes = fold.steps(Kind.DELETE);
        List<Step> puts = new ArrayList<>();
        List<Row> partial = new ArrayList<>();
        for (Step step : fold.steps(Kind.PUT)) {
            if (step.isPartial()) {
                partial.add(new Row(binding, step.operation(), List.of(), step.after()));
            } else {
                puts.add(step);
            }
        }
        List<Step> moves = new ArrayList<>();
        List<Step> candidates = fold.steps(Kind.MOVE);
        Set<Integer> movable = candidates.isEmpty() ? Set.of() : movable(connection, binding, candidates);
        boolean updatable = binding.key().stream().map(binding::column).noneMatch(Column::alwaysIdentity);
        for (int i = 0; i < candidates.size(); i++) {
            Step step = candidates.get(i);
            if (updatable && movable.contains(i)) {
                moves.add(step);
                continue;
            }
            puts.add(step);
            // Where a cascade has moved the row, it may also have moved another to the old key.
            if (movable.contains(i) || binding.keyNames().stream().noneMatch(step.actions()::rewrite)) {
                deletes.add(step);
            }
        }
        if (!deletes.isEmpty()) {
            Rows keys = oldKeys(binding, deletes);
            statement.change(delete(keys), keys.parameters());
        }
        if (!moves.isEmpty()) {
            move(statement, oldKeys(binding, moves), newRows(binding, moves));
        }
        for (PlainWrite update : PartialRows.updates(connection, binding, partial)) {
            statement.change(update.sql(), update.parameters());
        }
        if (!puts.isEmpty()) {
            upsert(statement, newRows(binding, puts));
        }
    }

    /** The key changes whose row is still at its old key, with no other row at the new one. */
    private static Set<Integer> movable(Connection connection, Binding binding, List<Step> moves) throws SQLException {
        Rows from = oldKeys(binding, moves);
        Rows to =
                new Rows(binding, binding.key(), moves.stream().map(Step::after).toList());
        List<Object> parameters = new ArrayList<>(List.of(from.parameters()));
        parameters.addAll(List.of(to.parameters()));
        return new HashSet<>(Sql.list(
                connection,
                "SELECT n FROM (" + find(from) + ") AS source LEFT JOIN (" + find(to) + ") AS target USING (n)"
                        + " WHERE target.tid IS NULL OR (target.relation, target.tid) = (source.relation, source.tid)",
                row -> row.getInt(1) - 1,
                parameters.toArray()));
    }

    private static void move(Statement statement, Rows from, Rows to) {
        Binding binding = to.binding();
        String found = statement.part(find(from), from.parameters());
        String assignments = join(
                binding.places(column -> !isFixed(column)),
                ", ",
                place -> binding.column(place).quoted() + " = " + to.input(place));
        statement.change(
                "UPDATE " + to.table() + " SET " + assignments + " FROM " + found + " AS hit, " + to.relation()
                        + " WHERE u.n = hit.n AND " + IS_HIT,
                to.parameters());
    }

    private static void upsert(Statement statement, Rows rows) {
        Object[] values = rows.parameters();
        if (!rows.fixed().isEmpty()) {
            statement.change(delete(rows) + " AND (" + rows.changesFixed() + ")", values);
        }
        if (rows.hasArbiter()) {
            statement.change(rows.upsert(), values);
            return;
        }
        // The parts of a statement do not see each other's writes, so the insert asks the update what it found.
        String found = statement.part(
                rows.updatable().isEmpty()
                        ? find(rows) + (rows.fixed().isEmpty() ? "" : " AND NOT (" + rows.changesFixed() + ")")
                        : "UPDATE " + rows.table() + " SET " + rows.assignments(rows::input) + " FROM "
                                + rows.relation() + " WHERE " + rows.sameKey() + " RETURNING u.n",
                values);
        statement.change(rows.insert() + KeylessParts.unless(found), values);
    }

    static String find(Rows keys) {
        return "SELECT u.n, t.tableoid AS relation, t.ctid AS tid FROM " + keys.table() + ", " + keys.relation()
                + " WHERE " + keys.sameKey();
    }

    private static String delete(Rows keys) {
        return "DELETE FROM " + keys.table() + " USING " + keys.relation() + " WHERE " + keys.sameKey();
    }

    private static boolean isFixed(Column column) {
        return column.generated() || column.alwaysIdentity();
    }

    private static Rows oldKeys(Binding binding, List<Step> steps) {
        return new Rows(binding, binding.key(), steps.stream().map(Step::before).toList());
    }

    static Rows newRows(Binding binding, List<Step> steps) {
        return Rows.whole(binding, steps.stream().map(Step::after).toList());
    }
}
