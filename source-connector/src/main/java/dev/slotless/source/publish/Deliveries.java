package dev.slotless.source.publish;

import dev.slotless.record.Position;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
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
    private long made;
    private long answered;
    private long wakeAt = Long.MAX_VALUE;
    private @Nullable Position acknowledged;
    private @Nullable Offset stored;

    /** Offsets are followed for the task's own partition alone. */
    public Deliveries(Map<String, String> partition) {
        this.partition = partition;
    }

    /** Returns how many records there are now. */
    synchronized long made() {
        return ++made;
    }

    public synchronized void answered(SourceRecord record, boolean written) {
        answered++;
        Position position = Offset.of(record).position();
        if (written
                && partition.equals(record.sourcePartition())
                && (acknowledged == null || position.isAfter(acknowledged))) {
            acknowledged = position;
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

    /** Whether the offset store has yet to catch up with what Kafka acknowledged. */
    public synchronized boolean storeIsBehind() {
        return acknowledged != null && (stored == null || acknowledged.isAfter(stored.position()));
    }

    public synchronized void stored(@Nullable Offset offset) {
        stored = offset;
    }

    public synchronized Stored stored() {
        return new Stored(stored, answered == made && !storeIsBehind());
    }
}
