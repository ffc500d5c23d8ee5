package dev.slotless.metrics;

import java.util.concurrent.atomic.LongAdder;

/** How many batches there were and how long they took, from which a monitor works out the mean over any period. */
public final class Batches {
    final LongAdder count = new LongAdder();
    final LongAdder nanos = new LongAdder();

    /** Takes the {@link System#nanoTime} at which the batch began. */
    public void ended(long start) {
        nanos.add(System.nanoTime() - start);
        count.increment();
    }
}
