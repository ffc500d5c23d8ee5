package dev.slotless.sink;

import dev.slotless.sink.decode.Change.Origin;
import dev.slotless.sink.decode.RecordRefusedException;
import dev.slotless.sink.postgres.DestinationException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.Stream;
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
final class BadRecordHandler {
    private static final Logger LOG = LoggerFactory.getLogger(BadRecordHandler.class);

    private final Consumer<List<SinkRecord>> applier;
    private final Consumer<Origin> skipper;
    private final @Nullable ErrantRecordReporter deadLetters;
    private final LongAdder count;
    /** The same records are written again after an outage, and this one is in the queue already. */
    private @Nullable SinkRecord reported;

    /** The {@code applier} commits all of a batch or none, and the {@code skipper} moves the checkpoint past a record. */
    BadRecordHandler(
            Consumer<List<SinkRecord>> applier,
            Consumer<Origin> skipper,
            @Nullable ErrantRecordReporter deadLetters,
            LongAdder count) {
        this.applier = applier;
        this.skipper = skipper;
        this.deadLetters = deadLetters;
        this.count = count;
    }

    void apply(List<SinkRecord> batch) {
        Deque<List<SinkRecord>> parts = new ArrayDeque<>(List.of(batch));
        while (!parts.isEmpty()) {
            List<SinkRecord> part = parts.pop();
            RecordRefusedException refusal = refusalOf(part);
            if (refusal != null && part.size() == 1) {
                dispose(part.get(0), refusal);
            } else if (refusal != null) {
                int at = part.stream().map(Origin::of).toList().indexOf(refusal.origin());
                Stream.of(part.subList(at + 1, part.size()), part.subList(at, at + 1), part.subList(0, at))
                        .filter(some -> !some.isEmpty())
                        .forEach(parts::push);
            }
        }
    }

    private @Nullable RecordRefusedException refusalOf(List<SinkRecord> records) {
        try {
            applier.accept(records);
            return null;
        } catch (RecordRefusedException e) {
            return e;
        } catch (DestinationException e) {
            if (!e.isAboutData()) {
                throw e;
            }
            // A deferred constraint fails the commit and names no record. Blaming the middle one halves the batch.
            Origin middle = Origin.of(records.get((records.size() - 1) / 2));
            return new RecordRefusedException(middle, null, String.valueOf(e.getMessage()), e.isBadRecord());
        }
    }

    /** Connect waits for the queue only before its own offset commit, which is too late for our checkpoint. */
    @SuppressWarnings("ReferenceEquality")
    private void dispose(SinkRecord record, RecordRefusedException refusal) {
        if (deadLetters == null || !refusal.isBadRecord()) {
            throw refusal;
        }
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
            String reason = String.valueOf(refusal.getMessage()).replace(RecordRefusedException.RESTART, "");
            LOG.warn("Sent a record to the dead-letter queue. {}", reason);
        }
        skipper.accept(Origin.of(record));
    }
}
