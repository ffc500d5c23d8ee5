package dev.slotless.source;

import dev.slotless.config.Version;
import dev.slotless.metrics.Meters;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.config.TaskShard;
import dev.slotless.source.monitor.SourceMeters;
import dev.slotless.source.publish.AckTracker;
import dev.slotless.source.publish.RecordQueue;
import dev.slotless.source.publish.SourceOffset;
import dev.slotless.source.read.ReaderThread;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;

/** Gives Connect the records that a {@link ReaderThread} has queued, and passes Kafka's acknowledgements back. */
public final class SlotlessSourceTask extends SourceTask {
    /** How long a pause or a stop can have to wait for a poll. */
    private static final Duration POLL_TIMEOUT = Duration.ofMillis(200);

    private record Parts(
            StoredOffsetReader offsets, AckTracker acks, RecordQueue queue, ReaderThread reader, Meters meters) {}

    private volatile @Nullable Parts parts;

    @Override
    public String version() {
        return Version.CURRENT;
    }

    @Override
    public void start(Map<String, String> settings) {
        SourceConfig config = new SourceConfig(settings);
        TaskShard shard = TaskShard.of(settings);
        StoredOffsetReader offsets =
                new StoredOffsetReader(context.offsetStorageReader(), config.topicPrefix(), shard.number());
        AckTracker acks = new AckTracker(SourceOffset.partition(config.topicPrefix(), shard.number()));
        acks.onStored(offsets.read(shard.number()));
        RecordQueue queue = new RecordQueue(config, acks);
        SourceMeters counts = new SourceMeters();
        ReaderThread reader = ReaderThread.start(config, shard, offsets::read, queue, acks, counts);
        Meters meters = counts.register(
                config.connectorName(),
                shard.number(),
                () -> acks.acknowledged().map(SourceOffset::position));
        parts = new Parts(offsets, acks, queue, reader, meters);
    }

    @Override
    public @Nullable List<SourceRecord> poll() throws InterruptedException {
        Parts running = parts;
        return running == null ? null : running.queue().poll(POLL_TIMEOUT);
    }

    @Override
    public void commitRecord(SourceRecord record, @Nullable RecordMetadata metadata) {
        Parts running = parts;
        if (running != null) {
            running.acks().onCompleted(record, metadata);
        }
    }

    @Override
    public void commit() {
        Parts running = parts;
        if (running != null) {
            running.offsets().refreshInBackground(running.acks());
        }
    }

    @Override
    public void stop() {
        Parts running = parts;
        if (running != null) {
            running.meters().close();
            running.reader().close();
            running.offsets().close();
            running.queue().logUnacknowledgedLargeRecord();
        }
    }
}
