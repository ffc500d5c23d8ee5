package dev.slotless.sink.write;

import dev.slotless.jdbc.Deadline;
import java.time.Duration;

/** Whether {@link PlainWrite}s are worth a try. Where one has failed the next is likely to, and each costs a rollback. */
public final class Trust {
    private static final Duration DOUBT = Duration.ofSeconds(10);

    private Deadline restored = Deadline.in(Duration.ZERO);

    public boolean holds() {
        return restored.passed();
    }

    public void lose() {
        restored = Deadline.in(DOUBT);
    }
}
