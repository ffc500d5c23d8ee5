package dev.slotless.sink.table;

import dev.slotless.record.Operation;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A change of one row, as PostgreSQL input text in the order of its binding's columns.
 *
 * @param operation says what it expects to find. A read expects nothing.
 * @param before as much of the old row as it takes to find it: the key of a delete, all of it in a table without a key,
 *     and otherwise empty
 * @param after empty for a delete. It has {@link UnchangedValues#KEEP} where the stored value stays.
 */
public record Row(Binding binding, Operation operation, List<@Nullable String> before, List<@Nullable String> after) {

    public boolean isDelete() {
        return operation == Operation.DELETE;
    }

    /** Whether it lacks values, and so can only update a row that is there. */
    public boolean isPartial() {
        return UnchangedValues.isPartial(after);
    }

    public List<@Nullable String> key() {
        return binding.keyOf(isDelete() ? before : after);
    }
}
