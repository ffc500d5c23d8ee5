package dev.slotless.sink;

import dev.slotless.jdbc.Deadline;
import java.time.Duration;
import org.apache.kafka.connect.sink.SinkTaskContext;

/**
 * Keeps the consumer group's lag close to the truth. On its own the worker commits offsets once a minute. This asks it to
 * commit as soon as the records stop coming, and once a second while they do not.
 */
final class OffsetCommits {
    private static final Duration UNDER_LOAD = Duration.ofSeconds(1);
    private static final long QUIET_MILLIS = 50;
    private static final long IDLE_MILLIS = 1_000;

    private final SinkTaskContext context;
    private Deadline next = Deadline.in(Duration.ZERO);
    private Deadline busy = Deadline.in(Duration.ZERO);

    OffsetCommits(SinkTaskContext context) {
        this.context = context;
    }

    /** Returns whether it asked. An empty delivery can also stand for records that a transform dropped, so each asks. */
    boolean delivered(boolean empty) {
        boolean asks = empty || next.passed();
        if (asks) {
            context.requestCommit();
            next = Deadline.in(UNDER_LOAD);
        }
        // The worker puts a request off while its last commit is in flight, so it has to come back more than once.
        if (!empty) {
            busy = Deadline.in(UNDER_LOAD);
        }
        context.timeout(busy.passed() ? IDLE_MILLIS : QUIET_MILLIS);
        return asks;
    }

    /** There is work for the next delivery, even an empty one. */
    void hurry() {
        busy = Deadline.in(UNDER_LOAD);
        context.timeout(QUIET_MILLIS);
    }
}
