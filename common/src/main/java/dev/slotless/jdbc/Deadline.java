package dev.slotless.jdbc;

import java.time.Duration;

/** A moment on the monotonic clock. */
public record Deadline(long nanos) {

    public static Deadline in(Duration wait) {
        return new Deadline(System.nanoTime() + wait.toNanos());
    }

    public boolean passed() {
        return remainingMillis() <= 0;
    }

    public long remainingMillis() {
        return Duration.ofNanos(nanos - System.nanoTime()).toMillis();
    }
}
