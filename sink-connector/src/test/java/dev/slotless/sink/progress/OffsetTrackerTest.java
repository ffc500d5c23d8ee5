package dev.slotless.sink.progress;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.sink.progress.OffsetTracker.Jump;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class OffsetTrackerTest {
    private static OffsetTracker delivered(long... offsets) {
        OffsetTracker tracker = new OffsetTracker();
        tracker.checked(false);
        LongStream.of(offsets).forEach(tracker::delivered);
        return tracker;
    }

    @Test
    void onlyANewPartitionOrAnOddOffsetNeedsACheck() {
        assertThat(new OffsetTracker().needsCheck()).isTrue();
        assertThat(delivered(0, 1, 2).needsCheck()).isFalse();
        assertThat(delivered(0, 2).needsCheck()).isTrue();
        assertThat(delivered(0, 1, 1).needsCheck()).isTrue();
    }

    @Test
    void jumpsMergeAndAreSingleOnlyIfEachIs() {
        assertThat(delivered(0, 2, 4).jump()).isEqualTo(new Jump(1, 4, true));
        assertThat(delivered(0, 3, 5).jump()).isEqualTo(new Jump(1, 5, false));
    }

    @Test
    void aCheckAccountsForTheJumpAndRemembersOnlyCompaction() {
        OffsetTracker tracker = delivered(0, 3);
        assertThat(tracker.needed()).isOne();
        tracker.checked(false);
        assertThat(tracker.needed()).isEqualTo(4);
        tracker.checked(true);
        assertThat(tracker.mayBeCompacted()).isFalse();

        tracker.delivered(9);
        tracker.checked(true);

        assertThat(tracker.mayBeCompacted()).isTrue();
        assertThat(tracker.compactedBefore()).isEqualTo(9);
    }
}
