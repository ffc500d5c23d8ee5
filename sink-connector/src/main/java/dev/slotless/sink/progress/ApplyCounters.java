package dev.slotless.sink.progress;

import dev.slotless.record.Operation;
import java.util.concurrent.atomic.AtomicLongArray;

/** Counts applied changes and dropped replays. One thread counts, and any may read. */
@SuppressWarnings("EnumOrdinal")
public final class ApplyCounters {
    private static final int REPLAYS = Operation.values().length;

    private final AtomicLongArray counts = new AtomicLongArray(REPLAYS + 1);
    private volatile long lastEvent;

    void admitted(Operation operation) {
        counts.incrementAndGet(operation.ordinal());
    }

    public void dropped(int replays) {
        counts.addAndGet(REPLAYS, replays);
    }

    /** Empties the other. */
    void take(ApplyCounters other, long event) {
        lastEvent = Math.max(lastEvent, event);
        for (int i = 0; i < counts.length(); i++) {
            counts.addAndGet(i, other.counts.getAndSet(i, 0));
        }
    }

    public long applied(Operation operation) {
        return counts.get(operation.ordinal());
    }

    /** The greatest event id, or 0. */
    public long lastEvent() {
        return lastEvent;
    }

    public long replays() {
        return counts.get(REPLAYS);
    }
}
