package dev.slotless.sink.plan;

import static dev.slotless.sink.SampleChange.PARTITION;
import static dev.slotless.sink.SampleChange.change;
import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.sink.decode.Change;
import dev.slotless.sink.decode.Change.Origin;
import dev.slotless.sink.plan.CommitBuffer.Boundary;
import dev.slotless.sink.plan.CommitBuffer.Segment;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class BatchBufferTest {
    private final CommitBuffer buffer = CommitBuffer.create(false);

    @Test
    void aBatchEndsWithACommitBehindEachPartitionsLastRecord() {
        TopicPartition other = new TopicPartition("other", 1);
        Change change = change("c 1").at(4);
        buffer.add(change.origin(), change, false);
        buffer.add(new Origin(other, 8), null, false);

        assertThat(buffer.take(false))
                .contains(new Segment(
                        List.of(change),
                        Map.of(PARTITION, 5L, other, 9L),
                        new Origin(other, 8),
                        Boundary.WINDOW,
                        false,
                        0));
    }

    @Test
    void nothingIsTakenTwice() {
        Change change = change("c 1").at(0);
        buffer.add(change.origin(), change, false);
        assertThat(buffer.isEmpty()).isFalse();
        assertThat(buffer.take(true)).isPresent();
        assertThat(buffer.take(true)).isEmpty();

        buffer.add(new Origin(PARTITION, 1), null, false);

        assertThat(buffer.take(false).orElseThrow().changes()).isEmpty();
    }
}
