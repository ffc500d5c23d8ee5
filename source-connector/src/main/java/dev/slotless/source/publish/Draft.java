package dev.slotless.source.publish;

import dev.slotless.record.Mark;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;

/** A change that waits for the next one, which tells whether it ended a transaction, a table or the snapshot. */
final class Draft {
    final Change change;
    final Map<Integer, Long> generations;
    final Set<Mark> marks = EnumSet.noneOf(Mark.class);
    Progress progress;

    /** The value of {@code source.snapshot}. */
    String snapshot = "false";

    Draft(Change change, Progress progress, Map<Integer, Long> generations) {
        this.change = change;
        this.progress = progress;
        this.generations = generations;
    }
}
