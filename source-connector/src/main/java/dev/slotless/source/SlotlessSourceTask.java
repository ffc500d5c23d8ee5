package dev.slotless.source;

import dev.slotless.config.Version;
import dev.slotless.metrics.Meters;
import dev.slotless.source.config.Lane;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.monitor.SourceMeters;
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

    private record Parts(OffsetStore store, Deliveries deliveries, Outlet outlet, Reader reader, Meters meters) {}

    private volatile @Nullable Parts parts;

    @Override
    public String version() {
        return Version.CURRENT;
    }

    @Override
    public void start(Map<String, String> settings) {
        SourceConfig config = new SourceConfig(settings);
        Lane lane = Lane.of(settings);
        OffsetStore store = new OffsetStore(context.offsetStorageReader(), config.topicPrefix(), lane.number());
        Deliveries deliveries = new Deliveries(Offset.partition(config.topicPrefix(), lane.number()));
        deliveries.stored(store.read(lane.number()));
        Outlet outlet = new Outlet(config, deliveries);
        SourceMeters counts = new SourceMeters();
        Reader reader = Reader.start(config, lane, store::read, outlet, deliveries, counts);
        Meters meters = counts.register(
                config.connectorName(),
                lane.number(),
                () -> deliveries.acknowledged().map(Offset::position));
        parts = new Parts(store, deliveries, outlet, reader, meters);
    }

    @Override
    public @Nullable List<SourceRecord> poll() throws InterruptedException {
        Parts running = parts;
        return running == null ? null : running.outlet().take(POLL_PATIENCE);
    }

    @Override
    public void commitRecord(SourceRecord record, @Nullable RecordMetadata metadata) {
        Parts running = parts;
        if (running != null) {
            running.deliveries().answered(record, metadata);
        }
    }

    @Override
    public void commit() {
        Parts running = parts;
        if (running != null) {
            running.store().update(running.deliveries());
        }
    }

    @Override
    public void stop() {
        Parts running = parts;
        if (running != null) {
            running.meters().close();
            running.reader().close();
            running.store().close();
            running.outlet().reportUnanswered();
        }
    }
}
