package dev.slotless.sink.transaction;

import static dev.slotless.sink.write.KeylessWrites.IS_HIT;

import dev.slotless.sink.table.Binding;
import dev.slotless.sink.transaction.Step.Kind;
import dev.slotless.sink.write.KeylessWrites;
import dev.slotless.sink.write.Rows;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A statement's parts for a table without a key. One scan finds the old rows of its updates and deletes. */
final class KeylessParts {
    private KeylessParts() {}

    static void add(Statement statement, Fold fold) {
        Binding binding = fold.binding();
        List<Step> inserts = fold.steps(Kind.PUT);
        List<Step> deletes = fold.steps(Kind.DELETE);
        List<Step> updates = new ArrayList<>();
        Rows shape = Rows.whole(binding, List.of());
        for (Step step : fold.steps(Kind.MOVE)) {
            if (shape.updatable().isEmpty() || changes(step, shape.fixed())) {
                deletes.add(step);
                inserts.add(step);
            } else {
                updates.add(step);
            }
        }
        List<Step> sought = new ArrayList<>(updates);
        sought.addAll(deletes);
        if (!sought.isEmpty()) {
            Rows before = new Rows(
                    binding,
                    binding.places(column -> !column.generated()),
                    sought.stream().map(Step::before).toList());
            String hits = statement.part(KeylessWrites.hits(before) + "SELECT * FROM hit", before.parameters());
            statement.change("DELETE FROM " + before.table() + " USING " + hits + " AS hit WHERE hit.n > "
                    + updates.size() + " AND " + IS_HIT);
            if (!updates.isEmpty()) {
                update(statement, binding, updates, hits);
            }
        }
        if (!inserts.isEmpty()) {
            Rows rows = KeyedParts.newRows(binding, inserts);
            statement.change(rows.insert(), rows.parameters());
        }
    }

    /** Inserts the new row where the old one is missing, unless a foreign key's action can have updated it already. */
    private static void update(Statement statement, Binding binding, List<Step> updates, String hits) {
        Rows after = KeyedParts.newRows(binding, updates);
        Object[] values = after.parameters();
        statement.change(
                "UPDATE " + after.table() + " SET " + after.assignments(after::input) + " FROM " + hits + " AS hit, "
                        + after.relation() + " WHERE u.n = hit.n AND " + IS_HIT,
                values);
        Actions actions = updates.get(0).actions();
        List<Integer> rewritten = binding.places(column -> actions.rewrite(column.name()));
        Boolean[] heals =
                updates.stream().map(step -> !changes(step, rewritten)).toArray(Boolean[]::new);
        statement.change(after.insert() + unless(hits) + " AND (?::boolean[])[u.n]", values, new Object[] {heals});
    }

    /** Keeps an insert from the rows that another part has returned. */
    static String unless(String part) {
        return " WHERE NOT EXISTS (SELECT FROM " + part + " AS hit WHERE hit.n = u.n)";
    }

    private static boolean changes(Step step, List<Integer> places) {
        return places.stream()
                .anyMatch(place ->
                        !Objects.equals(step.before().get(place), step.after().get(place)));
    }
}
