package dev.slotless.cli.terminal;

import java.time.Duration;

/** The wait between two polls. */
public final class Pause {
    private Pause() {}

    public static void of(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw CommandFailedException.couldNotCheck("Interrupted.");
        }
    }
}
