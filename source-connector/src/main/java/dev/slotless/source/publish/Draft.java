package dev.slotless.source.publish;

import dev.slotless.record.Mark;
import java.util.EnumSet;
import java.util.Set;

/** A change that waits for the next one, which tells whether it ended a transaction, a table or the snapshot. */
final class Draft {
    final Change change;
    final Set<Mark> marks = EnumSet.noneOf(Mark.class);

    /** The snapshots' progress and the generations, without this change and with it. */
    final Offset before;

    Offset after;

    /** The value of {@code source.snapshot}. */
    String snapshot = "false";

    Draft(Change change, Offset before, Offset after) {
        this.change = change;
        this.before = before;
        this.after = after;
    }

    Offset offset(int part) {
        return after.at(change.position().withPart(part));
    }
}
