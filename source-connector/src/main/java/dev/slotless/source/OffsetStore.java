package dev.slotless.source;

import dev.slotless.source.publish.Deliveries;
import dev.slotless.source.publish.Offset;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads back what Connect has stored, which is the only proof that an event may be pruned. */
final class OffsetStore implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(OffsetStore.class);

    private static final long LAST_READ_MILLIS = 700;

    private final OffsetStorageReader reader;
    private final String topicPrefix;
    private final int ownLane;

    // A read has no timeout, and Connect calls commit() on a thread that all of a worker's tasks share.
    private final ExecutorService background = new ThreadPoolExecutor(
            0, 1, 1, TimeUnit.MINUTES, new ArrayBlockingQueue<>(1), new ThreadPoolExecutor.DiscardPolicy());

    OffsetStore(OffsetStorageReader reader, String topicPrefix, int ownLane) {
        this.reader = reader;
        this.topicPrefix = topicPrefix;
        this.ownLane = ownLane;
    }

    @Nullable
    Offset read(int lane) {
        Map<String, Object> stored = reader.offset(Offset.partition(topicPrefix, lane));
        return stored == null ? null : Offset.parse(stored);
    }

    void update(Deliveries deliveries) {
        if (deliveries.storeIsBehind()) {
            background.execute(() -> {
                try {
                    deliveries.stored(read(ownLane));
                } catch (ConnectException e) {
                    LOG.debug("Could not read the stored offset, so pruning waits for the next commit", e);
                }
            });
        }
    }

    @Override
    public void close() {
        background.shutdown();
        try {
            // Connect logs an error for a read that is cut short, and its last commit has just started one.
            var unused = background.awaitTermination(LAST_READ_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        background.shutdownNow();
    }
}
