package dev.slotless.sink.progress;

import static dev.slotless.sink.SampleChange.PARTITION;
import static dev.slotless.sink.SampleChange.change;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.slotless.sink.decode.Change.Origin;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AssignmentTest {
    private final Assignment assignment = new Assignment();

    private void claim() {
        assignment.add(List.of(PARTITION));
        assignment.claimed(stored(2, 10));
    }

    private void read() {
        claim();
        assignment.takeSeeks();
        assignment.polled(List.of());
    }

    private static Map<TopicPartition, Checkpoint> stored(long epoch, long nextOffset) {
        return Map.of(PARTITION, MemoryProgressStore.checkpoint(epoch, nextOffset));
    }

    private boolean awaits(long offset) {
        return assignment.awaits(new Origin(PARTITION, offset));
    }

    @Test
    void recordsCountOnlyFromThePollAfterTheSeek() {
        claim();
        assignment.polled(List.of());
        assertThat(awaits(10)).isFalse();

        assertThat(assignment.takeSeeks()).containsExactly(entry(PARTITION, 10L));
        assertThat(assignment.takeSeeks()).isEmpty();
        assertThat(awaits(10)).isFalse();
        assertThat(assignment.applied()).isEmpty();

        assignment.polled(List.of());
        assertThat(awaits(10)).isTrue();
        assertThat(awaits(9)).isFalse();
        assertThat(assignment.isBehind()).isFalse();
    }

    @Test
    void aRewindSeeksToTheLastCommitAndClaimsNothing() {
        read();
        assignment.committed(stored(2, 12));
        assignment.polled(List.of(change("c 1").recordAt(14)));

        assignment.rewind();

        assertThat(awaits(14)).isFalse();
        assertThat(assignment.unclaimed()).isEmpty();
        assertThat(assignment.takeSeeks()).containsExactly(entry(PARTITION, 12L));
        assignment.polled(List.of(change("c 1").recordAt(12)));
        assertThat(assignment.offsets(PARTITION).wentBack()).isFalse();
    }

    @Test
    void theGroupIsToldWhatWasAppliedAndNotWhatWasConsumed() {
        read();

        assignment.consumed(Map.of(PARTITION, new OffsetAndMetadata(15)));

        assertThat(assignment.applied()).containsExactly(entry(PARTITION, new OffsetAndMetadata(10, "epoch 2")));
        assertThat(assignment.isBehind()).isTrue();
    }

    @Test
    void aCheckpointThatIsAheadTellsOfACommitWhoseAnswerWasLost() {
        read();

        assertThat(assignment.reconcile(Set.of(PARTITION), stored(2, 13))).containsKey(PARTITION);
        assertThat(awaits(12)).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"2, 9", "1, 10"})
    void aCheckpointThatWentBackIsClaimedAnew(long epoch, long nextOffset) {
        read();

        assertThat(assignment.reconcile(Set.of(PARTITION), stored(epoch, nextOffset)))
                .isEmpty();
        assertThat(assignment.unclaimed()).containsExactly(PARTITION);
    }

    @Test
    void aRevokedPartitionIsNeitherAwaitedNorLocked() {
        read();

        assignment.remove(List.of(PARTITION));

        assertThat(awaits(10)).isFalse();
        assertThat(assignment.reconcile(Set.of(PARTITION), stored(3, 10))).isEmpty();
    }

    @Test
    void aCheckpointThatMovedToTheTopicsStartIsClaimedAnew() {
        read();
        assignment.topicIdSaved(PARTITION, MemoryProgressStore.checkpoint(2, 10));
        assertThat(assignment.unclaimed()).isEmpty();

        assignment.topicIdSaved(PARTITION, MemoryProgressStore.checkpoint(2, 40));

        assertThat(assignment.unclaimed()).containsExactly(PARTITION);
    }
}
