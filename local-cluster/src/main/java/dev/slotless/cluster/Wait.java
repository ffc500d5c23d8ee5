package dev.slotless.cluster;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Polling with a deadline. */
public final class Wait {
    /** Generous, because it only matters when something is broken or the machine is overloaded. */
    public static final Duration PATIENCE = Duration.ofMinutes(3);

    private static final long LONGEST_PAUSE_MILLIS = 100;

    private Wait() {}

    public static void until(String what, BooleanSupplier condition) {
        long start = System.nanoTime();
        for (int attempt = 1; !condition.getAsBoolean(); attempt++) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new ClusterException("Waited " + PATIENCE.toSeconds() + " s in vain for " + what);
            }
            // Most waits are short, and a long one should leave the processors to what it waits for.
            sleep(Math.min(5L * attempt, LONGEST_PAUSE_MILLIS));
        }
    }

    static void pause() {
        sleep(LONGEST_PAUSE_MILLIS);
    }

    private static void sleep(long millis) {
        ClusterException.run("wait", () -> Thread.sleep(millis));
    }
}
