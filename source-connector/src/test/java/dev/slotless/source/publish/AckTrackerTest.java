package dev.slotless.source.publish;

import static dev.slotless.source.publish.SampleRecords.PARTITION;
import static dev.slotless.source.publish.SampleRecords.offset;
import static dev.slotless.source.publish.SampleRecords.record;
import static dev.slotless.source.publish.SampleRecords.writtenAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.slotless.record.Position;
import dev.slotless.source.publish.AckTracker.OffsetRange;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

class AckTrackerTest {
    private final AckTracker acks = new AckTracker(PARTITION);

    @Test
    void theStoredOffsetIsCompleteOnlyOnceItCoversEveryRecord() {
        assertThat(acks.stored().complete()).isTrue();

        acks.onQueued(List.of(record(1, 1), record(1, 2)));
        assertThat(acks.stored().complete()).isFalse();

        acks.onCompleted(record(1, 1), writtenAt(0, 0));
        acks.onCompleted(record(1, 2), writtenAt(0, 1));
        assertThat(acks.stored().complete()).isFalse();

        acks.onStored(offset(1, 1));
        assertThat(acks.stored().complete()).isFalse();

        acks.onStored(offset(1, 2));
        assertThat(acks.stored()).isEqualTo(new AckTracker.Stored(offset(1, 2), true));
    }

    @Test
    void aRecordThatATransformDroppedDoesNotBlockPruning() {
        acks.onQueued(List.of(record(1, 1)));

        acks.onCompleted(record(1, 1), null);

        assertThat(acks.acknowledged()).isEmpty();
        assertThat(acks.stored().complete()).isTrue();
        assertThat(acks.firstUnacknowledgedWindow()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void aRecordOfAnOrphanedShardDoesNotMoveTheTasksOwnOffset() {
        SourceRecord other =
                new SourceRecord(SourceOffset.partition("shop", 3), offset(9, 1).toMap(), "t", null, null);
        acks.onQueued(List.of(other));

        acks.onCompleted(other, writtenAt(0, 0));

        assertThat(acks.acknowledged()).isEmpty();
        assertThat(acks.hasCompleted(1)).isTrue();
    }

    @Property(seed = "1", tries = 200)
    void acknowledgementsMayComeInAnyOrder(@ForAll @Size(max = 12) List<@IntRange(min = 1, max = 4) Integer> windows) {
        AckTracker tracker = new AckTracker(PARTITION);
        List<SourceOffset> offsets = IntStream.range(0, windows.size())
                .mapToObj(i -> offset(windows.get(i), i))
                .toList();
        List<SourceRecord> records = IntStream.range(0, windows.size())
                .mapToObj(i -> record(windows.get(i), i))
                .toList();
        tracker.onQueued(records);

        for (int i = 0; i < records.size(); i++) {
            assertThat(tracker.firstUnacknowledgedWindow())
                    .isEqualTo((long) Collections.min(windows.subList(i, windows.size())));

            tracker.onCompleted(records.get(i), writtenAt(i, 0));

            assertThat(tracker.acknowledged().map(SourceOffset::position))
                    .isEqualTo(offsets.stream()
                            .limit(i + 1)
                            .map(SourceOffset::position)
                            .max(Position::compareTo));
        }
    }

    @Test
    void kafkaOffsetsAreReportedAsOneRangeForEachPartition() {
        acks.onCompleted(record(1, 1), writtenAt(0, 40));
        acks.onCompleted(record(1, 2), writtenAt(1, 7));
        acks.onCompleted(record(1, 3), writtenAt(0, 41));

        assertThat(acks.unsavedRanges())
                .extracting(OffsetRange::partition, OffsetRange::first, OffsetRange::end)
                .containsExactlyInAnyOrder(tuple(0, 40L, 42L), tuple(1, 7L, 8L));
    }

    @Test
    void aRangeIsOfferedAgainUntilItIsSaved() {
        acks.onCompleted(record(1, 1), writtenAt(0, 40));
        acks.unsavedRanges();
        acks.onCompleted(record(1, 2), writtenAt(0, 41));

        assertThat(acks.unsavedRanges()).extracting(OffsetRange::first).containsExactly(40L, 41L);
    }

    @Test
    void anAcknowledgementDuringASaveIsKeptForTheNext() {
        acks.onCompleted(record(1, 1), writtenAt(0, 40));
        acks.unsavedRanges();
        acks.onCompleted(record(1, 2), writtenAt(0, 41));

        acks.rangesSaved();

        assertThat(acks.unsavedRanges()).extracting(OffsetRange::first).containsExactly(41L);
    }
}
