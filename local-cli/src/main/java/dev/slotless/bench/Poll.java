package dev.slotless.bench;

import dev.slotless.cli.terminal.CommandFailedException;
import dev.slotless.jdbc.Deadline;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits that are fine enough to time a run by, and cheap enough not to slow it. */
final class Poll {
    private static final Duration INTERVAL = Duration.ofMillis(10);
    private static final Duration HEALTH_INTERVAL = Duration.ofSeconds(3);
    private static final Duration TIMEOUT = Duration.ofMinutes(20);

    private Poll() {}

    /** Now and then runs the health check, which throws to end the wait. */
    static void until(String what, BooleanSupplier condition, Runnable healthCheck) {
        Deadline giveUp = Deadline.in(TIMEOUT);
        Deadline check = Deadline.in(HEALTH_INTERVAL);
        while (!condition.getAsBoolean()) {
            if (giveUp.passed()) {
                throw new CommandFailedException(
                        "Waited " + TIMEOUT.toMinutes() + " minutes in vain for " + what + ".");
            }
            if (check.passed()) {
                check = Deadline.in(HEALTH_INTERVAL);
                healthCheck.run();
            }
            sleep(INTERVAL);
        }
    }

    static void sleep(Duration time) {
        sleepUntil(System.nanoTime() + time.toNanos());
    }

    static void sleepUntil(long nanoTime) {
        while (nanoTime - System.nanoTime() > 0) {
            LockSupport.parkNanos(nanoTime - System.nanoTime());
        }
    }
}
