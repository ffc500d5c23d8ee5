package dev.slotless.cluster;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** A server of the local cluster did not do what was asked. */
public class ClusterException extends RuntimeException {
    /** A step without a result. */
    @FunctionalInterface
    interface Step {
        void run() throws Exception;
    }

    public ClusterException(String message) {
        super(message);
    }

    public ClusterException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /** Callers can do nothing about a checked exception here but report it, along with what was being done. */
    static <T> T call(String what, Callable<T> step) {
        try {
            return step.call();
        } catch (RuntimeException e) {
            throw e;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ClusterException("Interrupted while trying to " + what, e);
        } catch (Exception e) {
            throw new ClusterException("Could not " + what + ": " + e, e);
        }
    }

    static void run(String what, Step step) {
        call(what, () -> {
            step.run();
            return true;
        });
    }
}
