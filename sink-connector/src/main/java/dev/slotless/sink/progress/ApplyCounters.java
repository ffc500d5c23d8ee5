package dev.slotless.sink.progress;

import dev.slotless.record.Operation;
import java.util.concurrent.atomic.AtomicLongArray;

/** Counts applied changes and dropped replays. One thread counts, and any may read. */
@SuppressWarnings("EnumOrdinal")
final class ApplyCounters {
    private static final int REPLAYS = Operation.values().length;

    private final AtomicLongArray counts = new AtomicLongArray(REPLAYS + 1);

    void admitted(Operation operation) {
        counts.incrementAndGet(operation.ordinal());
    }

    void dropped(int replays) {
        counts.addAndGet(REPLAYS, replays);
    }

    /** Empties the other. */
    void take(ApplyCounters other) {
        for (int i = 0; i < counts.length(); i++) {
            counts.addAndGet(i, other.counts.getAndSet(i, 0));
        }
    }

    long applied(Operation operation) {
        return counts.get(operation.ordinal());
    }

    long replays() {
        return counts.get(REPLAYS);
    }
}
