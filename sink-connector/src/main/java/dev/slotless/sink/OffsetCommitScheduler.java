package dev.slotless.sink;

import dev.slotless.jdbc.Deadline;
import dev.slotless.jdbc.Ticker;
import java.time.Duration;
import java.util.function.LongConsumer;

/**
 * Keeps the consumer group's lag close to the truth. On its own the worker commits offsets once a minute. This asks it to
 * commit as soon as the records stop coming, and once a second while they do not.
 */
final class OffsetCommitScheduler {
    private static final Duration UNDER_LOAD = Duration.ofSeconds(1);
    private static final long SHORT_POLL_MILLIS = 50;
    private static final long IDLE_POLL_MILLIS = 1_000;

    private final Runnable requestCommit;
    private final LongConsumer workerTimeout;
    private final Ticker ticker;
    private Deadline nextRequest;
    private Deadline shortPollsEnd;

    OffsetCommitScheduler(Runnable requestCommit, LongConsumer workerTimeout, Ticker ticker) {
        this.requestCommit = requestCommit;
        this.workerTimeout = workerTimeout;
        this.ticker = ticker;
        nextRequest = ticker.in(Duration.ZERO);
        shortPollsEnd = nextRequest;
    }

    /** Returns whether it asked. An empty delivery can also stand for records that a transform dropped, so each asks. */
    boolean delivered(boolean empty) {
        boolean asks = empty || nextRequest.passed();
        if (asks) {
            requestCommit.run();
            nextRequest = ticker.in(UNDER_LOAD);
        }
        // The worker puts a request off while its last commit is in flight, so it has to come back more than once.
        if (!empty) {
            shortPollsEnd = ticker.in(UNDER_LOAD);
        }
        workerTimeout.accept(shortPollsEnd.passed() ? IDLE_POLL_MILLIS : SHORT_POLL_MILLIS);
        return asks;
    }

    /** There is work for the next delivery, even an empty one. */
    void shortenPolls() {
        shortPollsEnd = ticker.in(UNDER_LOAD);
        workerTimeout.accept(SHORT_POLL_MILLIS);
    }
}
