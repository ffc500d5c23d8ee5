package dev.slotless.source.publish;

import dev.slotless.source.config.SourceConfig;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Bounds the records that Kafka has yet to acknowledge. Connect keeps each of them on the heap until then, and the
 * producer's own bound counts compressed bytes.
 */
final class InFlight {
    private static final int BATCHES = 4;
    private static final int LEAST_RECORDS = 8_192;
    private static final long LEAST_BYTES = 1 << 20;

    private record Sent(long upTo, int records, long bytes) {}

    private final Deque<Sent> sent = new ArrayDeque<>();
    private final Deliveries deliveries;
    private final long maxRecords;
    private final long maxBytes;
    private final boolean bounded;
    private long records;
    private long bytes;

    InFlight(SourceConfig config, Deliveries deliveries) {
        this.deliveries = deliveries;
        maxRecords = Math.max((long) BATCHES * config.maxBatchSize(), LEAST_RECORDS);
        maxBytes = Math.max(BATCHES * Math.min(config.maxBatchBytes(), Long.MAX_VALUE / BATCHES), LEAST_BYTES);
        // In a Kafka transaction nothing is acknowledged before the commit, whose boundary is the user's to choose.
        bounded = !config.exactlyOnce();
    }

    void add(long upTo, int batchRecords, long batchBytes) {
        if (bounded) {
            sent.add(new Sent(upTo, batchRecords, batchBytes));
            records += batchRecords;
            bytes += batchBytes;
        }
    }

    boolean awaitRoom(Duration patience) throws InterruptedException {
        while (!sent.isEmpty() && (records >= maxRecords || bytes >= maxBytes)) {
            if (!deliveries.awaitAnswers(sent.element().upTo(), patience)) {
                return false;
            }
            Sent oldest = sent.remove();
            records -= oldest.records();
            bytes -= oldest.bytes();
        }
        return true;
    }
}
