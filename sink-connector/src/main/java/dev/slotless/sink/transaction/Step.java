package dev.slotless.sink.transaction;

import dev.slotless.jdbc.TableName;
import dev.slotless.record.Operation;
import dev.slotless.sink.table.Binding;
import dev.slotless.sink.table.Placement;
import dev.slotless.sink.table.Table;
import dev.slotless.sink.table.UnchangedValues;
import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * One change as the source made it, as text in the order of its binding's columns.
 *
 * @param origin where it was read, without key and value
 * @param operation says what it expects to find. During a load that is nothing, as for a snapshot's read.
 * @param before as much of the old row as it takes to find it
 * @param alone whether it makes the destination act on children by a value that is not the key. Such a value can pass
 *     to another row unseen, so no later step may share its statement or overtake it.
 */
record Step(
        SinkRecord origin,
        Operation operation,
        Kind kind,
        Binding binding,
        Actions actions,
        List<@Nullable String> before,
        List<@Nullable String> after,
        boolean alone) {

    enum Kind {
        /** An upsert, or an insert where there is no key. */
        PUT,
        /** An update that changes what the row is found by: its key, or without a key any column. */
        MOVE,
        DELETE,
        TRUNCATE
    }

    TableName table() {
        return binding.table().name();
    }

    /** Whether it lacks values, and so can only update a row that is there. */
    boolean isPartial() {
        return UnchangedValues.isPartial(after);
    }

    boolean removes() {
        return kind == Kind.DELETE || kind == Kind.TRUNCATE;
    }

    /** Whether the destination would delete children with it. */
    boolean cascades() {
        return removes() && !alone && actions.deleting().isPresent();
    }

    /** Empty if there is no old row. */
    List<@Nullable String> oldIdentity() {
        return identity(before);
    }

    /** Empty if there is no new row. */
    List<@Nullable String> newIdentity() {
        return identity(after);
    }

    private List<@Nullable String> identity(List<@Nullable String> row) {
        return row.isEmpty() || binding.key().isEmpty() ? row : binding.keyOf(row);
    }

    Step as(Kind newKind, List<@Nullable String> newBefore, List<@Nullable String> newAfter) {
        return new Step(origin, operation, newKind, binding, actions, newBefore, newAfter, alone);
    }

    /** The same step after its table was altered. */
    Step in(Table later) {
        Placement moved = new Placement(binding.table(), List.of(), binding.columns()).in(later);
        return new Step(
                origin,
                operation,
                kind,
                new Binding(later, moved.columns(), binding.key()),
                actions,
                before,
                after,
                alone);
    }

    /** About the bytes of heap that it takes. */
    long weight() {
        return 400 + weight(before) + weight(after);
    }

    private static long weight(List<@Nullable String> row) {
        long bytes = 0;
        for (String text : row) {
            bytes += text == null ? 8 : 48 + 2L * text.length();
        }
        return bytes;
    }

    /** A record's own text shows its values. */
    @Override
    public String toString() {
        return kind + " in " + table();
    }
}
