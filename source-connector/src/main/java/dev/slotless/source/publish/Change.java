package dev.slotless.source.publish;

import dev.slotless.record.Operation;
import dev.slotless.record.Position;
import dev.slotless.source.catalog.Layout;
import dev.slotless.source.catalog.Row;
import org.jspecify.annotations.Nullable;

/**
 * One change to a table, or one row of a snapshot.
 *
 * @param micros when it was made or read, since the epoch
 * @param bytes about how much memory its rows take
 */
public record Change(
        Layout layout,
        Operation operation,
        @Nullable Row before,
        @Nullable Row after,
        Position position,
        long micros,
        int bytes) {

    boolean changesKey() {
        return before != null && after != null && !layout.sameKey(before, after);
    }

    boolean omitsValues() {
        return after != null && !after.omitted().isEmpty();
    }

    /** Whether values were omitted although a sink cannot keep them, since the record key was another at the time. */
    public boolean lacksNeededValues() {
        return after != null
                && !after.omitted().isEmpty()
                && (layout.key().isEmpty()
                        || changesKey()
                        || layout.key().stream().anyMatch(after.omitted()::contains));
    }

    boolean fromSnapshot() {
        return position.txid() == 0;
    }
}
