package dev.slotless.source;

import dev.slotless.source.publish.AckTracker;
import dev.slotless.source.publish.SourceOffset;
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

/** Reads back the offset that Connect has stored. A restart resumes there, so only events before it may be pruned. */
final class StoredOffsetReader implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StoredOffsetReader.class);

    private static final long LAST_READ_MILLIS = 700;

    private final OffsetStorageReader reader;
    private final String topicPrefix;
    private final int ownTask;

    // A read has no timeout, and Connect calls commit() on a thread that all of a worker's tasks share.
    private final ExecutorService background = new ThreadPoolExecutor(
            0, 1, 1, TimeUnit.MINUTES, new ArrayBlockingQueue<>(1), new ThreadPoolExecutor.DiscardPolicy());

    StoredOffsetReader(OffsetStorageReader reader, String topicPrefix, int ownTask) {
        this.reader = reader;
        this.topicPrefix = topicPrefix;
        this.ownTask = ownTask;
    }

    @Nullable
    SourceOffset read(int task) {
        Map<String, Object> stored = reader.offset(SourceOffset.partition(topicPrefix, task));
        return stored == null ? null : SourceOffset.parse(stored);
    }

    void refreshInBackground(AckTracker acks) {
        if (acks.hasUnstoredOffset()) {
            background.execute(() -> {
                try {
                    acks.onStored(read(ownTask));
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
