package dev.slotless.sink;

import dev.slotless.jdbc.Backoff;
import dev.slotless.jdbc.Deadline;
import dev.slotless.jdbc.Failure;
import dev.slotless.sink.checkpoint.Fenced;
import dev.slotless.sink.write.Refusals;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides whether a failed write is tried again, and when. The worker does the waiting: it goes on polling, so the task
 * keeps its partitions and can be paused or stopped, and then it repeats the {@code put} that reported the failure.
 */
final class Retries {
    private static final Logger LOG = LoggerFactory.getLogger(Retries.class);
    private static final long LONGEST_WAIT_MILLIS = 30_000;
    private static final long FENCED_WAIT_MILLIS = 1_000;

    /** An evicted consumer learns of it with its next heartbeat, well within this time. */
    private static final Duration REVOCATION_GRACE = Duration.ofSeconds(30);

    private final SinkTaskContext context;
    private final String database;
    private final int maxRetries;
    private final Backoff backoff;
    private final LongAdder count;
    private @Nullable Deadline due;
    private @Nullable Deadline revocation;

    Retries(SinkConfig config, SinkTaskContext context, LongAdder count) {
        this.count = count;
        this.context = context;
        database = config.database().toString();
        maxRetries = config.maxRetries();
        backoff = new Backoff(config.retryBackoffMillis(), Math.max(config.retryBackoffMillis(), LONGEST_WAIT_MILLIS));
    }

    /** The worker comes back early when an offset commit or a rebalance cuts its poll short. */
    void requireDue() {
        if (due != null && !due.passed()) {
            context.timeout(Math.max(due.remainingMillis(), 1));
            throw new RetriableException("The wait after the last failure is not over.");
        }
    }

    /** Something was committed, so the next failure is a first one. */
    void progressed() {
        backoff.reset();
    }

    void succeeded() {
        progressed();
        due = null;
        revocation = null;
    }

    /** The task has let go of the records, which have yet to be read again and committed. */
    void postponed() {
        due = null;
    }

    void partitionsRevoked() {
        revocation = null;
    }

    /** Has the worker look for a pause or a stop, and then deliver the same records again. It counts as no attempt. */
    RetriableException unfinished() {
        context.timeout(1);
        return new RetriableException("Still waiting for " + database + ".");
    }

    /** What to throw to the worker. It carries no cause, whose message could quote a row. */
    ConnectException after(SQLException e) {
        if (!Failure.of(e).isTransient()) {
            return new ConnectException(
                    "Cannot commit to " + database + ". " + Refusals.explain(e) + ". Then restart the task.");
        }
        String problem = "Cannot commit to " + database + ": " + Failure.describe(e);
        if (maxRetries != SinkConfig.UNLIMITED && backoff.attempts() >= maxRetries) {
            return new ConnectException(problem + ". Gave up after " + maxRetries + " retries. Restart the task, which"
                    + " resumes from its checkpoint, or raise " + SinkConfig.MAX_RETRIES + ".");
        }
        return retryIn(backoff.nextMillis(), problem);
    }

    ConnectException after(Fenced e) {
        if (revocation == null) {
            revocation = Deadline.in(REVOCATION_GRACE);
        }
        return revocation.passed()
                ? new ConnectException(e.getMessage() + ", yet Kafka still assigns it to this one. Make sure that no"
                        + " other Connect cluster writes to " + database + " under this connector's name. Then restart"
                        + " the task.")
                : retryIn(FENCED_WAIT_MILLIS, e.getMessage() + ", so this one waits for the rebalance");
    }

    private RetriableException retryIn(long millis, String problem) {
        count.increment();
        due = Deadline.in(Duration.ofMillis(millis));
        context.timeout(millis);
        LOG.warn("{}. Trying again in {} ms.", problem, millis);
        return new RetriableException(problem);
    }
}
