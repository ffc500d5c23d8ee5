package dev.slotless.source.publish;

import static org.apache.kafka.connect.data.Schema.INT64_SCHEMA;
import static org.apache.kafka.connect.data.Schema.OPTIONAL_INT64_SCHEMA;
import static org.apache.kafka.connect.data.Schema.STRING_SCHEMA;

import dev.slotless.jdbc.TableName;
import dev.slotless.record.Envelope;
import dev.slotless.record.Position;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;

/**
 * Debezium's {@code provide.transaction.metadata}: BEGIN and END records, and each change's place in its transaction.
 * A restart reads its transaction again from the start, so the counts are not part of the offset.
 */
final class TransactionMetadata {
    static final Schema BLOCK = SchemaBuilder.struct()
            .optional()
            .name("event.block")
            .version(1)
            .field("id", STRING_SCHEMA)
            .field("total_order", INT64_SCHEMA)
            .field("data_collection_order", INT64_SCHEMA)
            .build();

    private static final Schema COLLECTION = SchemaBuilder.struct()
            .optional()
            .name("event.collection")
            .version(1)
            .field("data_collection", STRING_SCHEMA)
            .field("event_count", INT64_SCHEMA)
            .build();

    private static final Schema KEY = SchemaBuilder.struct()
            .name("io.debezium.connector.common.TransactionMetadataKey")
            .version(1)
            .field("id", STRING_SCHEMA)
            .build();

    private static final Schema VALUE = SchemaBuilder.struct()
            .name("io.debezium.connector.common.TransactionMetadataValue")
            .version(1)
            .field("status", STRING_SCHEMA)
            .field("id", STRING_SCHEMA)
            .field("event_count", OPTIONAL_INT64_SCHEMA)
            .field(
                    "data_collections",
                    SchemaBuilder.array(COLLECTION).optional().build())
            .field(Envelope.TS_MS, INT64_SCHEMA)
            .build();

    private final Sender sender;
    private final Route topic;
    private final Map<TableName, Long> counts = new LinkedHashMap<>();
    private long total;

    TransactionMetadata(String topic, Sender sender) {
        this.sender = sender;
        this.topic = new Route(topic, true);
    }

    /** Counts an envelope and returns its {@code transaction} block. The first of a transaction sends BEGIN. */
    Struct count(Draft draft) throws InterruptedException {
        Position at = draft.change.position();
        if (total == 0) {
            Position beforeAll = new Position(at.window(), at.lastEvent(), at.txid(), 0, 0);
            send(draft.before.at(beforeAll), value(draft, "BEGIN"));
        }
        return new Struct(BLOCK)
                .put("id", id(at))
                .put("total_order", ++total)
                .put("data_collection_order", counts.merge(draft.change.layout().table(), 1L, Long::sum));
    }

    void end(Draft last, int part) throws InterruptedException {
        Struct value = value(last, "END")
                .put("event_count", total)
                .put(
                        "data_collections",
                        counts.entrySet().stream()
                                .map(count -> new Struct(COLLECTION)
                                        .put("data_collection", count.getKey().toString())
                                        .put("event_count", count.getValue()))
                                .toList());
        send(last.offset(part), value);
        counts.clear();
        total = 0;
    }

    private void send(Offset offset, Struct value) throws InterruptedException {
        sender.send(offset, topic, new Struct(KEY).put("id", id(offset.position())), value, null, 0);
    }

    private static Struct value(Draft draft, String status) {
        return new Struct(VALUE)
                .put("status", status)
                .put("id", id(draft.change.position()))
                .put(Envelope.TS_MS, draft.change.micros() / 1000);
    }

    private static String id(Position position) {
        return position.txid() + ":" + position.lastEvent();
    }
}
