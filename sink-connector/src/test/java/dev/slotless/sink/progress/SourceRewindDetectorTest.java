package dev.slotless.sink.progress;

import static dev.slotless.sink.SampleChange.PARTITION;
import static dev.slotless.sink.SampleChange.change;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourceRewindDetectorTest {
    private final MemoryProgressStore store = new MemoryProgressStore();
    private final SourceRewindDetector detector = new SourceRewindDetector(store);

    private void anotherTaskApplies(long window) {
        Checkpoint checkpoint = MemoryProgressStore.checkpoint(1, 0);
        checkpoint.admit(change("c 1").position(window, 1, 1).at(0));
        store.save(Map.of(new TopicPartition("other", 0), checkpoint));
    }

    private static SinkRecord afterTheRewind() {
        return change("c 1").seam("10:20").position(20, 1, 1).recordAt(1);
    }

    @Test
    void aCheckpointInALostWindowIsAGapUntilItsReleasedSentenceIsAcknowledged() {
        anotherTaskApplies(15);
        detector.read(List.of(afterTheRewind()));
        Gap gap = new Gap(
                PARTITION,
                Gap.Cause.SOURCE_LOST_CHANGES,
                "The source database has lost changes that were published, by a failover or a restored backup"
                        + " (stream s, between windows 10 and 20)",
                null);
        assertThat(detector.compare()).containsExactly(gap);

        store.acknowledged.put(gap, true);

        assertThat(detector.compare()).isEmpty();
        detector.compareAgain(Set.of(PARTITION));
        assertThat(detector.needsComparing()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"s, 10, 0", "s, 11, 1", "s, 19, 1", "s, 20, 0", "other, 15, 0"})
    void aRecordOfALostWindowInTheSameBatchIsAGap(String stream, long window, int gaps) {
        detector.read(
                List.of(change("c 1").stream(stream).position(window, 1, 1).recordAt(0), afterTheRewind()));

        assertThat(detector.compare()).hasSize(gaps);
    }

    @Test
    void aTaskThatLagsIsNoticedByTheNextComparison() {
        detector.read(List.of(afterTheRewind()));
        assertThat(detector.compare()).isEmpty();
        anotherTaskApplies(15);
        assertThat(detector.needsComparing()).isFalse();

        detector.compareAgain(Set.of(PARTITION));
        assertThat(detector.compare()).hasSize(1);

        detector.compareAgain(Set.of());
        assertThat(detector.compare()).isEmpty();
    }
}
