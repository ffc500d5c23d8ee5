package dev.slotless.source.publish;

import dev.slotless.source.config.SourceConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries records from the reading thread to the task's, in batches bounded by count and by bytes. */
public final class Outlet {
    private static final Logger LOG = LoggerFactory.getLogger(Outlet.class);
    private static final Duration REPORT_INTERVAL = Duration.ofSeconds(30);

    /** {@code upTo} counts the records up to its end, where {@code large} stands if it has one. */
    private record Batch(
            List<SourceRecord> records,
            long upTo,
            long bytes,
            @Nullable SourceRecord large) {}

    private final BlockingQueue<Batch> batches = new ArrayBlockingQueue<>(1);
    private final Deliveries deliveries;
    private final InFlight inFlight;
    private final int maxRecords;
    private final long maxBytes;
    private final long maxRecordBytes;
    private final long largeRecordBytes;
    private volatile @Nullable Throwable failure;

    // The task's thread: a large record that was taken, and the count of answers that will include it.
    private @Nullable SourceRecord awaited;
    private long awaitedCount;

    // The reading thread.
    private List<SourceRecord> batch = new ArrayList<>();
    private long bytes;
    private long count;
    private final Map<Map<String, ?>, Offset> last = new HashMap<>();

    public Outlet(SourceConfig config, Deliveries deliveries) {
        this.deliveries = deliveries;
        maxRecords = config.maxBatchSize();
        maxBytes = config.maxBatchBytes();
        inFlight = new InFlight(config, deliveries);
        maxRecordBytes = config.maxRecordBytes();
        largeRecordBytes = Math.min(config.largeRecordBytes(), maxRecordBytes);
    }

    /** The next batch, or null if none comes in time. A failure is thrown once the batches before it are taken. */
    public @Nullable List<SourceRecord> take(Duration patience) throws InterruptedException {
        // A broker that rejects one record takes those behind it, and the sink would then drop its replay.
        if (awaited != null && !deliveries.awaitAnswers(awaitedCount, patience)) {
            return null;
        }
        awaited = null;
        if (!inFlight.awaitRoom(patience)) {
            return null;
        }
        Throwable failed = failure;
        Batch next = batches.poll(failed == null ? patience.toMillis() : 0, TimeUnit.MILLISECONDS);
        if (next == null) {
            if (failed != null) {
                throw failed instanceof ConnectException known ? known : new ConnectException(failed);
            }
            return null;
        }
        inFlight.add(next.upTo(), next.records().size(), next.bytes());
        awaited = next.large();
        awaitedCount = next.upTo();
        return next.records();
    }

    /** Connect's own error for a rejected record does not say which it was, and a task never sees that error. */
    public void reportUnanswered() {
        if (awaited != null && !deliveries.hasAnswers(awaitedCount)) {
            LOG.error(
                    "Kafka has not acknowledged {}. If the task has failed with RecordTooLargeException: {}",
                    Oversize.describe(awaited),
                    Oversize.remedy(awaited));
        }
    }

    public void fail(Throwable cause) {
        failure = cause;
    }

    /** Where to go on from after a reconnect, if any record of this partition was flushed. */
    public @Nullable Offset lastOffset(Map<String, String> partition) {
        return last.get(partition);
    }

    void add(SourceRecord record, int recordBytes) throws InterruptedException {
        boolean large = recordBytes >= largeRecordBytes;
        if (large && Oversize.leastBytes(record) > maxRecordBytes) {
            flush();
            throw new ConnectException("Cannot publish %s, because records are limited to %s. %s"
                    .formatted(Oversize.describe(record), maxRecordBytes, Oversize.remedy(record)));
        }
        batch.add(record);
        bytes += recordBytes;

        if (large || batch.size() >= maxRecords || bytes >= maxBytes) {
            pass(large ? record : null);
        }
    }

    public void flush() throws InterruptedException {
        if (!batch.isEmpty()) {
            pass(null);
        }
    }

    /** Returns once Kafka has acknowledged every record so far. */
    public void drain() throws InterruptedException {
        flush();
        while (!deliveries.awaitAnswers(count, REPORT_INTERVAL)) {
            LOG.info("Waiting for Kafka to acknowledge all records");
        }
    }

    private void pass(@Nullable SourceRecord large) throws InterruptedException {
        count = deliveries.made(batch);
        SourceRecord newest = batch.get(batch.size() - 1);
        last.put(newest.sourcePartition(), Offset.of(newest));
        batches.put(new Batch(batch, count, bytes, large));
        batch = new ArrayList<>();
        bytes = 0;
    }
}
