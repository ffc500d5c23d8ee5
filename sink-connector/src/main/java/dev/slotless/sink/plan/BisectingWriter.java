package dev.slotless.sink.plan;

import dev.slotless.jdbc.TableName;
import dev.slotless.sink.plan.RowChange.Kind;
import dev.slotless.sink.plan.RowStore.Cause;
import dev.slotless.sink.plan.RowStore.Rejection;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One walk through changes in their order. It halves what is rejected until single changes are left, which passes where
 * only the folding was at fault, and otherwise finds the bad record. If changes may wait, it holds back those that a
 * later one may make valid, with all that must not overtake them.
 */
final class BisectingWriter {
    /** After so many rejections in a row, the rest is held back untried, so that a walk ends within a poll interval. */
    private static final int MOST_REJECTIONS = 2_000;

    record Rejected(RowChange change, Rejection rejection) {}

    private record RowKey(TableName table, List<@Nullable String> identity) {}

    private final FoldWriter writer;
    private final boolean mayWait;
    private final boolean cascade;
    private final List<RowChange> held = new ArrayList<>();
    private final Set<RowKey> heldRows = new HashSet<>();
    private final Set<TableName> heldTables = new HashSet<>();
    private final Set<TableName> heldTruncates = new HashSet<>();
    private final Set<TableName> heldParents = new HashSet<>();
    private boolean holdAll;
    private int rejectionsInARow;
    private @Nullable Rejected reported;
    private boolean failed;

    /** Without {@code cascade}, it also holds back the deletes that would take children with them. */
    BisectingWriter(FoldWriter writer, boolean mayWait, boolean cascade) {
        this.writer = writer;
        this.mayWait = mayWait;
        this.cascade = cascade;
    }

    void write(List<RowChange> changes) {
        if (failed) {
            return;
        }
        Optional<Rejection> rejection = Optional.empty();
        if (changes.stream().noneMatch(this::mustWait)) {
            rejection = writer.write(changes, true);
            if (rejection.isEmpty()) {
                rejectionsInARow = 0;
                return;
            }
        }
        if (changes.size() > 1) {
            write(changes.subList(0, changes.size() / 2));
            write(changes.subList(changes.size() / 2, changes.size()));
            return;
        }
        rejection.ifPresent(why -> note(new Rejected(changes.get(0), why)));
        hold(changes.get(0));
    }

    /** The changes that are left, unless it has {@link #failed}. */
    List<RowChange> held() {
        return held;
    }

    /** Whether it has stopped at a change that waiting cannot help. */
    boolean failed() {
        return failed;
    }

    /** That change; or else the first that was rejected, preferably by a foreign key, since others often follow from it. */
    Optional<Rejected> rejected() {
        return Optional.ofNullable(reported);
    }

    private void note(Rejected rejected) {
        failed = !mayWait || !rejected.rejection().dependsOnOrder();
        if (failed || reported == null || (isByForeignKey(rejected) && !isByForeignKey(reported))) {
            reported = rejected;
        }
        holdAll |= ++rejectionsInARow >= MOST_REJECTIONS;
    }

    private static boolean isByForeignKey(Rejected rejected) {
        return rejected.rejection().cause() == Cause.FOREIGN_KEY;
    }

    private boolean mustWait(RowChange change) {
        if (holdAll || (!cascade && change.cascades())) {
            return true;
        }
        TableName table = change.table();
        return heldTables.contains(table)
                && (change.kind() == Kind.TRUNCATE
                        || heldTruncates.contains(table)
                        || heldRows.contains(new RowKey(table, change.identity(change.before())))
                        || heldRows.contains(new RowKey(table, change.identity(change.after()))));
    }

    private void hold(RowChange change) {
        TableName table = change.table();
        // Once a parent's key is given out again, its new children must not be there when the old one's action runs.
        holdAll |= change.barrier() || (!change.removes() && heldParents.contains(table));
        if (change.kind() != Kind.PUT && change.actions().writeToChildren()) {
            heldParents.add(table);
        }
        if (change.kind() == Kind.TRUNCATE) {
            heldTruncates.add(table);
        }
        for (List<@Nullable String> row : List.of(change.before(), change.after())) {
            if (!row.isEmpty()) {
                heldRows.add(new RowKey(table, change.identity(row)));
            }
        }
        heldTables.add(table);
        held.add(change);
    }
}
