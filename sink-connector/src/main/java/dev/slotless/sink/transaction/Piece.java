package dev.slotless.sink.transaction;

import dev.slotless.sink.change.Change;
import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * A stretch of the topic that is written at once.
 *
 * @param last its last record, which need not be a change
 * @param loading whether the source still owes a snapshot at its end
 */
public record Piece(List<Change> changes, SinkRecord last, End end, boolean loading) {

    /** What ends with a piece. */
    public enum End {
        NOTHING,
        TRANSACTION,
        /** Also a transaction. Here every constraint of the source held. */
        WINDOW
    }

    public long nextOffset() {
        return last.originalKafkaOffset() + 1;
    }
}
