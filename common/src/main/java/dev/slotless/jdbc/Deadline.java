package dev.slotless.jdbc;

import java.time.Duration;

/** A moment on a monotonic clock. */
public record Deadline(Ticker ticker, long nanos) {

    public static Deadline in(Duration wait) {
        return Ticker.SYSTEM.in(wait);
    }

    public boolean passed() {
        return remainingMillis() <= 0;
    }

    public long remainingMillis() {
        return Duration.ofNanos(nanos - ticker.nanos()).toMillis();
    }
}
