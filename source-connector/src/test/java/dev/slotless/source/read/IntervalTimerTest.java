package dev.slotless.source.read;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IntervalTimerTest {
    private static final Duration INTERVAL = Duration.ofNanos(100);

    private long now;

    @Test
    void aNewTimerIsDue() {
        now = -5;

        assertThat(new IntervalTimer(() -> now).isDue()).isTrue();
    }

    /** The origin of {@code System.nanoTime} is arbitrary, so the clock may overflow within an interval. */
    @ParameterizedTest
    @ValueSource(longs = {0, -50, Long.MAX_VALUE - 99})
    void itIsDueAgainAfterExactlyTheInterval(long origin) {
        now = origin;
        IntervalTimer timer = new IntervalTimer(() -> now);

        timer.restart(INTERVAL);

        now += 99;
        assertThat(timer.isDue()).isFalse();
        now += 1;
        assertThat(timer.isDue()).isTrue();
    }

    @Test
    void askingEarlyDoesNotPostponeIt() {
        IntervalTimer timer = new IntervalTimer(() -> now);
        List<Long> fired = new ArrayList<>();

        for (now = 0; now <= 250; now += 10) {
            if (timer.restartIfDue(INTERVAL)) {
                fired.add(now);
            }
        }

        assertThat(fired).containsExactly(0L, 100L, 200L);
    }

    @Test
    void missedIntervalsAreNotMadeUpFor() {
        IntervalTimer timer = new IntervalTimer(() -> now);
        now = 1_000;

        assertThat(timer.restartIfDue(INTERVAL)).isTrue();
        assertThat(timer.restartIfDue(INTERVAL)).isFalse();
    }
}
