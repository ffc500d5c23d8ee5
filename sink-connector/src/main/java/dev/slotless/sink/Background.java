package dev.slotless.sink;

import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/**
 * Runs a task's database work on another thread. Connect can pause or stop a task only between two calls, and a
 * destination that has fallen silent would hold a call until the socket times out. While work is under way, the task's
 * own thread must leave alone all that it uses.
 */
final class Background implements AutoCloseable {
    /** Within the five seconds that Connect gives a task to stop. */
    private static final long PATIENCE_MILLIS = 3_000;

    private static final long ABORT_INTERVAL_MILLIS = 100;

    @FunctionalInterface
    interface Work {
        void run() throws SQLException;
    }

    private final ExecutorService thread = Executors.newSingleThreadExecutor();
    private final Runnable abort;
    private @Nullable Future<?> current;

    /** {@code abort} makes the work fail soon, from any thread. */
    Background(Runnable abort) {
        this.abort = abort;
    }

    /** Whether there is work whose outcome {@link #finish} has yet to give. */
    boolean isBusy() {
        return current != null;
    }

    /** Starts the work, unless earlier work is still to be waited for. Returns false if it is not done in time. */
    boolean finish(Work work) throws SQLException {
        if (current == null) {
            Map<String, String> logContext = MDC.getCopyOfContextMap();
            current = thread.submit(() -> {
                MDC.setContextMap(logContext == null ? Map.of() : logContext);
                work.run();
                return true;
            });
        }
        try {
            current.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
            current = null;
            return true;
        } catch (TimeoutException e) {
            return false;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        } catch (ExecutionException e) {
            current = null;
            if (e.getCause() instanceof SQLException failure) {
                throw failure;
            }
            throw e.getCause() instanceof RuntimeException failure ? failure : new ConnectException(e.getCause());
        }
    }

    /** Ends the work now and forgets its outcome. Returns whether there was any. */
    boolean cutShort() {
        boolean busy = isBusy();
        try {
            while (current != null && !current.isDone()) {
                abort.run();
                Thread.sleep(ABORT_INTERVAL_MILLIS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ConnectException("Interrupted while ending a write", e);
        }
        current = null;
        return busy;
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }
}
