package dev.slotless.source.publish;

import dev.slotless.record.Provenance;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Which windows Kafka has yet to acknowledge, and where it has put the records that it has. */
public final class Receipts {
    /** Offsets of one partition, and when the change at the first was made. */
    public record Stretch(String topic, int partition, long first, long end, long changedMillis) {}

    private static final class Growing {
        final long first;
        final long changedMillis;
        long end;

        Growing(long first, long changedMillis) {
            this.first = first;
            this.changedMillis = changedMillis;
        }
    }

    private final NavigableMap<Long, int[]> unansweredByWindow = new TreeMap<>();
    private final Map<TopicPartition, Growing> growing = new HashMap<>();
    private final List<Stretch> unsaved = new ArrayList<>();

    synchronized void made(List<SourceRecord> records) {
        for (SourceRecord record : records) {
            unansweredByWindow.computeIfAbsent(Offset.of(record).position().window(), window -> new int[1])[0]++;
        }
    }

    synchronized void answered(SourceRecord record, long window, @Nullable RecordMetadata written) {
        unansweredByWindow.computeIfPresent(window, (key, left) -> --left[0] == 0 ? null : left);
        if (written != null && written.hasOffset()) {
            TopicPartition partition = new TopicPartition(written.topic(), written.partition());
            Growing stretch = growing.get(partition);
            if (stretch == null) {
                stretch = new Growing(
                        written.offset(),
                        new Provenance(record.value()).millis().orElseGet(System::currentTimeMillis));
                growing.put(partition, stretch);
            }
            stretch.end = written.offset() + 1;
        }
    }

    /** Every record so far of an earlier window has been answered. */
    public synchronized long firstOpenWindow() {
        return unansweredByWindow.isEmpty() ? Long.MAX_VALUE : unansweredByWindow.firstKey();
    }

    /** What was written since {@link #saved}, in order. */
    public synchronized List<Stretch> unsaved() {
        growing.forEach((partition, stretch) -> unsaved.add(new Stretch(
                partition.topic(), partition.partition(), stretch.first, stretch.end, stretch.changedMillis)));
        growing.clear();
        return List.copyOf(unsaved);
    }

    public synchronized void saved() {
        unsaved.clear();
    }
}
