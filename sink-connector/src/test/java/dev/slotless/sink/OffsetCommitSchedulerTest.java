package dev.slotless.sink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class OffsetCommitSchedulerTest {
    private final AtomicLong millis = new AtomicLong();
    private final List<Long> requestedAt = new ArrayList<>();
    private final List<Long> timeouts = new ArrayList<>();
    private final OffsetCommitScheduler scheduler = new OffsetCommitScheduler(
            () -> requestedAt.add(millis.get()), timeouts::add, () -> millis.get() * 1_000_000);

    private void deliver(boolean empty, long... times) {
        for (long time : times) {
            millis.set(time);
            assertThat(scheduler.delivered(empty)).isEqualTo(requestedAt.contains(time));
        }
    }

    @Test
    void itAsksOnceASecondUnderLoadAndAtOnceWhenRecordsStop() {
        deliver(false, 0, 500, 999, 1_000, 1_500);
        deliver(true, 1_550, 1_600);

        assertThat(requestedAt).containsExactly(0L, 1_000L, 1_550L, 1_600L);
    }

    @Test
    void pollsStayShortForASecondAfterTheLastRecordOrPendingWork() {
        deliver(false, 0);
        deliver(true, 999, 1_000);
        scheduler.shortenPolls();
        deliver(true, 1_999, 2_000);

        assertThat(timeouts).containsExactly(50L, 50L, 1_000L, 50L, 50L, 1_000L);
    }
}
