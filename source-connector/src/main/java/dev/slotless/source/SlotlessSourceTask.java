package dev.slotless.source;

import dev.slotless.config.Version;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.publish.Deliveries;
import dev.slotless.source.publish.Offset;
import dev.slotless.source.publish.Outlet;
import dev.slotless.source.read.Reader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;

/** Gives Connect what a {@link Reader} has read, and tells the reader what has arrived. */
public final class SlotlessSourceTask extends SourceTask {
    /** How long a pause or a stop can have to wait for a poll. */
    private static final Duration POLL_PATIENCE = Duration.ofMillis(200);

    private record Parts(OffsetStore store, Outlet outlet, Reader reader) {}

    private final Deliveries deliveries = new Deliveries();
    private volatile @Nullable Parts parts;

    @Override
    public String version() {
        return Version.CURRENT;
    }

    @Override
    public void start(Map<String, String> settings) {
        SourceConfig config = new SourceConfig(settings);
        OffsetStore store = new OffsetStore(context.offsetStorageReader(), config.topicPrefix());
        Offset stored = store.read();
        deliveries.stored(stored);
        Outlet outlet = new Outlet(config, deliveries);
        parts = new Parts(store, outlet, Reader.start(config, stored, outlet, deliveries));
    }

    @Override
    public @Nullable List<SourceRecord> poll() throws InterruptedException {
        Parts running = parts;
        return running == null ? null : running.outlet().take(POLL_PATIENCE);
    }

    /** Without metadata, a transform has dropped the record, and its offset will never be stored. */
    @Override
    public void commitRecord(SourceRecord record, @Nullable RecordMetadata metadata) {
        deliveries.answered(record, metadata != null);
    }

    @Override
    public void commit() {
        Parts running = parts;
        if (running != null) {
            running.store().update(deliveries);
        }
    }

    @Override
    public void stop() {
        Parts running = parts;
        if (running != null) {
            running.reader().close();
            running.store().close();
            running.outlet().reportUnanswered();
        }
    }
}
