package dev.slotless.source;

import dev.slotless.config.Version;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.publish.Offset;
import dev.slotless.source.publish.Outlet;
import dev.slotless.source.read.Reader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;

/** Gives Connect what a {@link Reader} has read. */
public final class SlotlessSourceTask extends SourceTask {
    /** How long a pause or a stop can have to wait for a poll. */
    private static final Duration POLL_PATIENCE = Duration.ofMillis(200);

    private @Nullable Outlet outlet;
    private @Nullable Reader reader;

    @Override
    public String version() {
        return Version.CURRENT;
    }

    @Override
    public void start(Map<String, String> settings) {
        SourceConfig config = new SourceConfig(settings);
        Map<String, Object> stored = context.offsetStorageReader().offset(Offset.partition(config.topicPrefix()));
        outlet = new Outlet(config.maxBatchSize(), config.maxBatchBytes());
        reader = Reader.start(config, stored == null ? null : Offset.parse(stored), outlet);
    }

    @Override
    public @Nullable List<SourceRecord> poll() throws InterruptedException {
        return outlet == null ? null : outlet.take(POLL_PATIENCE);
    }

    @Override
    public void stop() {
        if (reader != null) {
            reader.close();
        }
    }
}
