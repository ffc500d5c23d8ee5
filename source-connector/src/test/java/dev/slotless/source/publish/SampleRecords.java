package dev.slotless.source.publish;

import dev.slotless.record.Position;
import java.util.Map;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.source.SourceRecord;

/** Records that have only an offset, and Kafka's answers to them. */
final class SampleRecords {
    static final Map<String, String> PARTITION = SourceOffset.partition("shop", 0);

    private SampleRecords() {}

    static SourceOffset offset(long window, long event) {
        return SourceOffset.start("ab12", new Position(window, event, 700, event, 0), Map.of());
    }

    static SourceRecord record(long window, long event) {
        return new SourceRecord(PARTITION, offset(window, event).toMap(), "shop.public.t", null, null);
    }

    static RecordMetadata writtenAt(int partition, long offset) {
        return new RecordMetadata(new TopicPartition("shop.public.t", partition), offset, 0, 0, 0, 0);
    }
}
