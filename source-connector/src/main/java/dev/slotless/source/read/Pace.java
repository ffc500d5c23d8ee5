package dev.slotless.source.read;

import java.time.Duration;

/** Lets something happen at once, and from then on at intervals. */
final class Pace {
    private long next = System.nanoTime();

    boolean due() {
        return System.nanoTime() - next >= 0;
    }

    /** If it is due, also starts the next interval. */
    boolean due(Duration interval) {
        boolean due = due();
        if (due) {
            rest(interval);
        }
        return due;
    }

    void rest(Duration interval) {
        next = System.nanoTime() + interval.toNanos();
    }
}
