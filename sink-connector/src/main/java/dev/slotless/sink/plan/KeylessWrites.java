package dev.slotless.sink.plan;

import dev.slotless.sink.plan.RowChange.Kind;
import dev.slotless.sink.plan.RowStore.RowId;
import dev.slotless.sink.schema.Binding;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Plans the writes for a table without a key. One scan finds the old rows of all its updates and deletes. */
final class KeylessWrites {
    private KeylessWrites() {}

    static void plan(Fold fold, RowStore store, WritePlan plan) {
        Binding binding = fold.binding();
        List<RowChange> sought = fold.changes().stream()
                .filter(change -> change.kind() != Kind.PUT)
                .toList();
        Map<Integer, RowId> found =
                store.locate(binding, sought.stream().map(RowChange::before).toList());
        boolean updatable = !binding.updatable().isEmpty();
        List<Integer> identities = binding.identities();
        List<Integer> cascaded = binding.places(column -> fold.actions().writeTo(column.name()));

        List<RowId> deleted = new ArrayList<>();
        List<RowChange> updates = new ArrayList<>();
        List<RowId> updated = new ArrayList<>();
        List<RowChange> inserts = new ArrayList<>(fold.changes(Kind.PUT));
        int mismatches = 0;
        for (int i = 0; i < sought.size(); i++) {
            RowChange change = sought.get(i);
            RowId row = found.get(i);
            if (row == null) {
                mismatches += change.expects().allows(0) ? 0 : 1;
                // Unless a foreign key's action can have made this update already.
                if (!change.removes() && !change.differsFrom(change.before(), cascaded)) {
                    inserts.add(change);
                }
            } else if (change.removes()) {
                deleted.add(row);
            } else if (updatable && !change.differsFrom(change.before(), identities)) {
                updates.add(change);
                updated.add(row);
            } else {
                deleted.add(row);
                inserts.add(change);
            }
        }
        plan.addMismatches(fold, mismatches);
        plan.add(Write.deleteAt(binding, deleted));
        plan.add(Write.updateAt(binding, updates, updated));
        plan.add(Write.of(Write.Type.INSERT, binding, inserts));
    }
}
