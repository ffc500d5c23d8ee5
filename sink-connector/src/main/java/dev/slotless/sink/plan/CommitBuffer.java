package dev.slotless.sink.plan;

import dev.slotless.sink.decode.Change;
import dev.slotless.sink.decode.Change.Origin;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Holds decoded records until they may be written, and says where a commit may fall. */
public interface CommitBuffer {
    /** What ends with a segment. */
    enum Boundary {
        /** Nothing: a source transaction goes on, so the destination's stays open. */
        NONE,
        /** A source transaction. A commit may fall here if the constraints hold. */
        TRANSACTION,
        /** A window, where every constraint of the source held. A commit must fall here. */
        WINDOW
    }

    /**
     * Records that are written at once.
     *
     * @param nextOffsets for each of their partitions, the offset behind them
     * @param last the last of them, which need not be a change
     * @param loading whether a snapshot is pending at the source when they end
     * @param replays how many replays were dropped from among them
     */
    record Segment(
            List<Change> changes,
            Map<TopicPartition, Long> nextOffsets,
            Origin last,
            Boundary end,
            boolean loading,
            int replays) {}

    /** With {@code wholeTransactions} a commit may fall only where a source transaction ends, and otherwise anywhere. */
    static CommitBuffer create(boolean wholeTransactions) {
        return wholeTransactions ? new TransactionBuffer() : new BatchBuffer();
    }

    /**
     * Adds the next record.
     *
     * @param change null for a record that changes nothing
     * @param keepReplay whether a replay is left for the checkpoint to judge, because its original may never have come
     */
    void add(Origin origin, @Nullable Change change, boolean keepReplay);

    /** Takes what should be written now. While the topic is {@code quiet}, an unfinished transaction stays here. */
    Optional<Segment> take(boolean quiet);

    boolean isEmpty();
}
