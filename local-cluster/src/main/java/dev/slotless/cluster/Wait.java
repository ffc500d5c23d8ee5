package dev.slotless.cluster;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Polling with a deadline. */
public final class Wait {
    /** Generous, because it only matters when something is broken or the machine is overloaded. */
    public static final Duration PATIENCE = Duration.ofMinutes(3);

    private Wait() {}

    public static void until(String what, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new ClusterException("Waited " + PATIENCE.toSeconds() + " s in vain for " + what);
            }
            pause();
        }
    }

    static void pause() {
        ClusterException.run("wait", () -> Thread.sleep(100));
    }
}
