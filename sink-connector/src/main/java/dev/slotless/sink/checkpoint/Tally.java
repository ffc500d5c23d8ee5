package dev.slotless.sink.checkpoint;

import dev.slotless.record.Operation;
import java.util.concurrent.atomic.AtomicLongArray;

/** What checkpoints have let in or dropped. One thread counts, and any may read. */
@SuppressWarnings("EnumOrdinal")
public final class Tally {
    private static final int REPLAYS = Operation.values().length;

    private final AtomicLongArray counts = new AtomicLongArray(REPLAYS + 1);

    void admitted(Operation operation) {
        counts.incrementAndGet(operation.ordinal());
    }

    void dropped(int replays) {
        counts.addAndGet(REPLAYS, replays);
    }

    /** Empties the other. */
    void take(Tally other) {
        for (int i = 0; i < counts.length(); i++) {
            counts.addAndGet(i, other.counts.getAndSet(i, 0));
        }
    }

    public long of(Operation operation) {
        return counts.get(operation.ordinal());
    }

    public long replays() {
        return counts.get(REPLAYS);
    }
}
