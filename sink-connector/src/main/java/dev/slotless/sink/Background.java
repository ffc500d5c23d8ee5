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
 * Runs a task's database work on another thread, so that the worker reads and converts the next records meanwhile. Nor
 * does a silent destination keep Connect from pausing or stopping the task, which it can do only between two calls.
 * While work is under way, the task's own thread must leave alone all that it uses.
 */
final class Background implements AutoCloseable {
    /** A stop can take this wait and two brief ones, within the five seconds that Connect allows. */
    private static final long PATIENCE_MILLIS = 3_000;

    private static final long BRIEF_MILLIS = 500;

    private static final long ABORT_INTERVAL_MILLIS = 100;

    @FunctionalInterface
    interface Work {
        void run() throws SQLException;
    }

    private final ExecutorService thread = Executors.newSingleThreadExecutor();
    private final Runnable abort;
    /** Stays through failures, until it has been done. */
    private @Nullable Work owed;

    private @Nullable Future<?> current;

    /** {@code abort} makes the work fail soon, from any thread. */
    Background(Runnable abort) {
        this.abort = abort;
    }

    /** Whether all work has been done. */
    boolean isDone() {
        return owed == null;
    }

    /** Only once all earlier work is done. */
    void start(Work work) {
        owed = work;
        current = submit(work);
    }

    private Future<?> submit(Work work) {
        Map<String, String> logContext = MDC.getCopyOfContextMap();
        return thread.submit(() -> {
            MDC.setContextMap(logContext == null ? Map.of() : logContext);
            work.run();
            return true;
        });
    }

    /** Waits briefly, and returns whether the thread is at rest. A failure is left for {@link #finish}. */
    boolean rests() {
        try {
            return current == null || succeeds(current, BRIEF_MILLIS);
        } catch (ExecutionException e) {
            return true;
        }
    }

    /** Waits for the work, and starts it again if its last failure has been thrown. False if it is not done in time. */
    boolean finish() throws SQLException {
        if (owed == null) {
            return true;
        }
        if (current == null) {
            current = submit(owed);
        }
        try {
            return succeeds(current, PATIENCE_MILLIS);
        } catch (ExecutionException e) {
            current = null;
            if (e.getCause() instanceof SQLException failure) {
                throw failure;
            }
            throw e.getCause() instanceof RuntimeException failure ? failure : new ConnectException(e.getCause());
        }
    }

    private boolean succeeds(Future<?> running, long millis) throws ExecutionException {
        try {
            running.get(millis, TimeUnit.MILLISECONDS);
            current = null;
            owed = null;
            return true;
        } catch (TimeoutException e) {
            return false;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** Makes the work fail, and leaves it owed. */
    void cutShort() {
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
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }
}
