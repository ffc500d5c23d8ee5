package dev.slotless.sink;

import dev.slotless.jdbc.Failure;
import dev.slotless.sink.change.RecordRefused;
import dev.slotless.sink.write.Refusals;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Cuts a refused batch around its bad record, so that all before that record is committed. The record then goes to the
 * dead-letter queue or stops the task. An outage is no refusal, and passes through.
 */
final class Isolator {
    private static final Logger LOG = LoggerFactory.getLogger(Isolator.class);

    private final Applier applier;
    private final LongAdder count;
    private final @Nullable ErrantRecordReporter deadLetters;

    /** The same objects are written again after an outage, and this one is in the queue already. */
    private @Nullable SinkRecord reported;

    Isolator(Applier applier, @Nullable ErrantRecordReporter deadLetters, LongAdder count) {
        this.count = count;
        this.applier = applier;
        this.deadLetters = deadLetters;
    }

    void apply(List<SinkRecord> batch) throws SQLException {
        Deque<List<SinkRecord>> pieces = new ArrayDeque<>(List.of(batch));
        while (!pieces.isEmpty()) {
            List<SinkRecord> piece = pieces.pop();
            RecordRefused refusal;
            int at;
            try {
                applier.apply(piece);
                continue;
            } catch (RecordRefused e) {
                refusal = e;
                at = indexOf(piece, e.record());
            } catch (SQLException e) {
                if (Failure.of(e) != Failure.DATA) {
                    throw e;
                }
                // A deferred constraint objects at the commit, so only halving finds its record.
                refusal = Refusals.of(piece.get(0), null, e, "");
                at = (piece.size() - 1) / 2;
            }
            if (piece.size() == 1) {
                dispose(refusal);
                continue;
            }
            for (List<SinkRecord> part :
                    List.of(piece.subList(at + 1, piece.size()), piece.subList(at, at + 1), piece.subList(0, at))) {
                if (!part.isEmpty()) {
                    pieces.push(part);
                }
            }
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private static int indexOf(List<SinkRecord> records, SinkRecord wanted) {
        int at = records.size() - 1;
        while (at > 0 && records.get(at) != wanted) {
            at--;
        }
        return at;
    }

    /** Connect waits for the queue only before its own offset commit, which is too late for our checkpoint. */
    @SuppressWarnings("ReferenceEquality")
    private void dispose(RecordRefused refusal) throws SQLException {
        if (deadLetters == null || !refusal.isOwnFault()) {
            throw refusal;
        }
        SinkRecord record = refusal.record();
        if (record != reported) {
            try {
                deadLetters.report(record, refusal).get();
            } catch (ExecutionException e) {
                throw new ConnectException(
                        refusal.getMessage() + " The dead-letter queue did not take it either: " + e.getCause());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw refusal;
            }
            reported = record;
            count.increment();
            LOG.warn("Sent a record to the dead-letter queue. {}", refusal.getMessage());
        }
        applier.pass(record);
    }
}
