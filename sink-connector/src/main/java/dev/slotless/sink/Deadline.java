package dev.slotless.sink;

import java.time.Duration;

/** A moment on the monotonic clock. */
record Deadline(long nanos) {

    static Deadline in(Duration wait) {
        return new Deadline(System.nanoTime() + wait.toNanos());
    }

    boolean passed() {
        return remainingMillis() <= 0;
    }

    long remainingMillis() {
        return Duration.ofNanos(nanos - System.nanoTime()).toMillis();
    }
}
