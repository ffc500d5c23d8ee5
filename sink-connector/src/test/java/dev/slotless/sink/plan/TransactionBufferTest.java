package dev.slotless.sink.plan;

import static dev.slotless.record.Mark.KEY_CHANGE;
import static dev.slotless.record.Mark.LOADED;
import static dev.slotless.record.Mark.LOADING;
import static dev.slotless.record.Mark.TRANSACTION_END;
import static dev.slotless.record.Mark.WINDOW_END;
import static dev.slotless.sink.SampleChange.PARTITION;
import static dev.slotless.sink.SampleChange.change;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.slotless.record.Mark;
import dev.slotless.sink.SampleChange;
import dev.slotless.sink.decode.Change;
import dev.slotless.sink.decode.Change.Origin;
import dev.slotless.sink.plan.CommitBuffer.Segment;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class TransactionBufferTest {
    private final CommitBuffer buffer = CommitBuffer.create(true);
    private long offset;

    private void add(long window, long transaction, long event, Mark... marks) {
        add(change("c 1").position(window, transaction, event).marked(marks), false);
    }

    private void add(SampleChange sample, boolean keepReplay) {
        Change change = sample.at(offset++);
        buffer.add(change.origin(), change, keepReplay);
    }

    private void addTombstone() {
        buffer.add(new Origin(PARTITION, offset++), null, false);
    }

    /** The changes' offsets, what ends with them, and the next offset. */
    private String take(boolean quiet) {
        return buffer.take(quiet)
                .map(segment -> segment.changes().stream()
                                .map(change -> change.origin().offset())
                                .toList() + " " + segment.end() + " "
                        + segment.nextOffsets().get(PARTITION))
                .orElse("nothing");
    }

    @Test
    void itCutsAtTheLastWindowThenAtTheLastTransaction() {
        add(1, 1, 1, WINDOW_END);
        add(2, 2, 2, WINDOW_END);
        add(3, 3, 3, TRANSACTION_END);
        add(3, 4, 4, TRANSACTION_END);
        add(3, 5, 5);

        assertThat(take(false)).isEqualTo("[0, 1] WINDOW 2");
        assertThat(take(false)).isEqualTo("[2, 3] TRANSACTION 4");
        assertThat(take(false)).isEqualTo("nothing");
        assertThat(buffer.isEmpty()).isFalse();
    }

    @Test
    void anUnfinishedTransactionIsTakenButForItsLastChangeAndOnlyWhileRecordsCome() {
        add(1, 1, 1);
        add(1, 1, 2);
        add(1, 1, 3);

        assertThat(take(true)).isEqualTo("nothing");
        assertThat(take(false)).isEqualTo("[0, 1] NONE 2");
    }

    @Test
    void theHalvesOfAKeyChangeStayTogetherAcrossTheirTombstone() {
        add(1, 1, 1);
        add(change("d 1").position(1, 1, 2).marked(KEY_CHANGE), false);
        addTombstone();
        add(1, 1, 3, KEY_CHANGE);
        assertThat(take(false)).isEqualTo("[0] NONE 1");

        add(1, 1, 4);
        assertThat(take(false)).isEqualTo("[1, 3] NONE 4");
    }

    @Test
    void aTombstoneEndsWhatTheChangeBeforeItEnded() {
        add(1, 1, 1, TRANSACTION_END);
        addTombstone();
        add(1, 2, 2);
        addTombstone();

        assertThat(take(false)).isEqualTo("[0] TRANSACTION 2");
    }

    @Test
    void anEndWithoutAMarkShowsInTheNextPosition() {
        add(1, 1, 1);
        add(1, 2, 2);
        assertThat(take(true)).isEqualTo("[0] TRANSACTION 1");

        add(2, 3, 3);
        assertThat(take(true)).isEqualTo("[1] WINDOW 2");
    }

    @Test
    void aReplayIsDroppedAndItsMarksDoNotEndTheTransactionThatItInterrupts() {
        add(1, 1, 1, WINDOW_END);
        assertThat(take(true)).isEqualTo("[0] WINDOW 1");
        add(2, 2, 2);
        add(1, 1, 1, WINDOW_END);
        add(2, 2, 2);
        assertThat(take(true)).isEqualTo("nothing");

        add(2, 2, 3, WINDOW_END);
        Segment segment = buffer.take(true).orElseThrow();

        assertThat(segment.changes())
                .extracting(change -> change.origin().offset())
                .containsExactly(1L, 4L);
        assertThat(segment.replays()).isEqualTo(2);
    }

    @Test
    void afterCompactionAReplayIsKeptAndStillEndsNothing() {
        add(2, 2, 2);
        add(change("c 1").position(1, 1, 1).marked(WINDOW_END), true);
        assertThat(take(true)).isEqualTo("nothing");

        add(2, 2, 3, WINDOW_END);
        assertThat(take(true)).isEqualTo("[0, 1, 2] WINDOW 3");
    }

    @Test
    void aSnapshotIsPendingUntilItsLastRecord() {
        add(1, 0, 1, LOADING, WINDOW_END);
        assertThat(buffer.take(true).orElseThrow().loading()).isTrue();

        add(2, 0, 1, LOADING, LOADED, WINDOW_END);
        assertThat(buffer.take(true).orElseThrow().loading()).isFalse();
    }

    @Test
    void anotherStreamMayCutASnapshotChunkShortButNoTransaction() {
        add(5, 0, 1);
        add(change("c 1").stream("new"), false);
        assertThat(take(true)).isEqualTo("[0] WINDOW 1");

        assertThatThrownBy(() -> add(6, 1, 1)).hasMessageContaining("a transaction of stream new has not ended");
    }

    @Test
    void recordsThatCannotHoldWholeTransactionsAreRefused() {
        assertThatThrownBy(() -> add(change("c 1").fromDebezium(), false)).hasMessageContaining("lacks the marks");
        assertThatThrownBy(() -> add(change("c 1").in(new TopicPartition("shop.public.t", 0)), false))
                .hasMessageContaining("Its topic holds one table");
    }
}
