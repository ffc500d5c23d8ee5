package dev.slotless.source.read;

import dev.slotless.jdbc.Ticker;
import java.time.Duration;

/** Says when periodic work is due. It is due from the start, until it is first restarted. */
final class IntervalTimer {
    private final Ticker ticker;
    private long dueAt;

    IntervalTimer(Ticker ticker) {
        this.ticker = ticker;
        dueAt = ticker.nanos();
    }

    boolean isDue() {
        return ticker.nanos() - dueAt >= 0;
    }

    /** Returns whether it was due. */
    boolean restartIfDue(Duration interval) {
        boolean due = isDue();
        if (due) {
            restart(interval);
        }
        return due;
    }

    void restart(Duration interval) {
        dueAt = ticker.nanos() + interval.toNanos();
    }
}
