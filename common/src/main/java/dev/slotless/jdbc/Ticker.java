package dev.slotless.jdbc;

import java.time.Duration;

/** A monotonic clock. Logic that waits takes one, so that a test can move the time. */
@FunctionalInterface
public interface Ticker {
    Ticker SYSTEM = System::nanoTime;

    long nanos();

    default Deadline in(Duration wait) {
        return new Deadline(this, nanos() + wait.toNanos());
    }
}
