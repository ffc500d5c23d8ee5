package dev.slotless.source.publish;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** What has become of the records: which Kafka has acknowledged, and which offset Connect has stored. */
public final class Deliveries {

    /**
     * A stored offset.
     *
     * @param offset null if there is none
     * @param complete whether it covers every record so far, but for those that a transform dropped
     */
    public record Stored(@Nullable Offset offset, boolean complete) {}

    private final Map<String, String> partition;
    private final Receipts receipts = new Receipts();
    private long made;
    private long answered;
    private long wakeAt = Long.MAX_VALUE;
    private @Nullable Offset acknowledged;
    private @Nullable Offset stored;

    /** Offsets are followed for the task's own partition alone. */
    public Deliveries(Map<String, String> partition) {
        this.partition = partition;
    }

    public Receipts receipts() {
        return receipts;
    }

    /** Returns how many records there are now. */
    long made(List<SourceRecord> records) {
        receipts.made(records);
        synchronized (this) {
            made += records.size();
            return made;
        }
    }

    /** Without metadata, a transform has dropped the record, and its offset will never be stored. */
    public synchronized void answered(SourceRecord record, @Nullable RecordMetadata written) {
        answered++;
        Offset offset = Offset.of(record);
        receipts.answered(record, offset.position().window(), written);
        if (written != null
                && partition.equals(record.sourcePartition())
                && (acknowledged == null || offset.position().isAfter(acknowledged.position()))) {
            acknowledged = offset;
        }
        if (answered >= wakeAt) {
            wakeAt = Long.MAX_VALUE;
            notifyAll();
        }
    }

    /** Returns whether that many records were answered in time. */
    synchronized boolean awaitAnswers(long count, Duration patience) throws InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        while (answered < count && deadline - System.nanoTime() > 0) {
            wakeAt = Math.min(wakeAt, count);
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return hasAnswers(count);
    }

    synchronized boolean hasAnswers(long count) {
        return answered >= count;
    }

    /** The furthest offset that Kafka has acknowledged in this run. */
    public synchronized Optional<Offset> acknowledged() {
        return Optional.ofNullable(acknowledged);
    }

    /** Whether the offset store has yet to catch up with what Kafka acknowledged. */
    public synchronized boolean storeIsBehind() {
        return acknowledged != null
                && (stored == null || acknowledged.position().isAfter(stored.position()));
    }

    public synchronized void stored(@Nullable Offset offset) {
        stored = offset;
    }

    public synchronized Stored stored() {
        return new Stored(stored, answered == made && !storeIsBehind());
    }
}
