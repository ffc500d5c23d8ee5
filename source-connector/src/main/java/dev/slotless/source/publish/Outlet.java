package dev.slotless.source.publish;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Carries records from the reading thread to the task's, in batches bounded by count and by bytes. */
public final class Outlet {
    private static final Duration STALL = Duration.ofSeconds(30);

    private final BlockingQueue<List<SourceRecord>> batches = new ArrayBlockingQueue<>(1);
    private final int maxRecords;
    private final long maxBytes;
    private volatile @Nullable Throwable failure;

    // The rest belongs to the reading thread.
    private List<SourceRecord> batch = new ArrayList<>();
    private long bytes;
    private @Nullable Offset last;
    private Runnable onStall = () -> {};

    public Outlet(int maxRecords, long maxBytes) {
        this.maxRecords = maxRecords;
        this.maxBytes = maxBytes;
    }

    /** The next batch, or null if none comes in time. A failure is thrown once the batches before it are taken. */
    public @Nullable List<SourceRecord> take(Duration patience) throws InterruptedException {
        Throwable failed = failure;
        List<SourceRecord> next = batches.poll(failed == null ? patience.toMillis() : 0, TimeUnit.MILLISECONDS);
        if (next == null && failed != null) {
            throw failed instanceof ConnectException known ? known : new ConnectException(failed);
        }
        return next;
    }

    public void fail(Throwable cause) {
        failure = cause;
    }

    /** Where to go on from after a reconnect, if any record was added. */
    public @Nullable Offset lastOffset() {
        return last;
    }

    /** Sets what to do when the task takes nothing for long, because it is paused or Kafka is away. */
    public void onStall(Runnable action) {
        onStall = action;
    }

    void add(SourceRecord record, Offset offset, int recordBytes) throws InterruptedException {
        batch.add(record);
        bytes += recordBytes;
        last = offset;
        if (batch.size() >= maxRecords || bytes >= maxBytes) {
            flush();
        }
    }

    public void flush() throws InterruptedException {
        if (batch.isEmpty()) {
            return;
        }
        while (!batches.offer(batch, STALL.toMillis(), TimeUnit.MILLISECONDS)) {
            onStall.run();
        }
        batch = new ArrayList<>();
        bytes = 0;
    }
}
