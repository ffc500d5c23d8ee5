package dev.slotless.it.fault;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Waits that shape a fault, and that no verdict depends on. */
final class Delay {
    private Delay() {}

    static void millis(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("The run was interrupted", e);
        }
    }

    /** Returns whether the condition came true in time. */
    static boolean until(Duration limit, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > limit.toNanos()) {
                return false;
            }
            millis(100);
        }
        return true;
    }
}
