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

    private final Map<TableName, Long> counts = new LinkedHashMap<>();
    private long total;

    /** Whether a change has been counted since the last {@link #end}. */
    boolean inTransaction() {
        return total > 0;
    }

    /** The key of a BEGIN or END record. */
    static Struct key(Position position) {
        return new Struct(KEY).put("id", id(position));
    }

    static Struct begin(ChangeEvent first) {
        return value(first, "BEGIN");
    }

    /** Counts an envelope and returns its {@code transaction} block. */
    Struct count(ChangeEvent change) {
        return new Struct(BLOCK)
                .put("id", id(change.position()))
                .put("total_order", ++total)
                .put("data_collection_order", counts.merge(change.layout().table(), 1L, Long::sum));
    }

    /** Returns the END record's value, and resets the counts. */
    Struct end(ChangeEvent last) {
        Struct value = value(last, "END")
                .put("event_count", total)
                .put(
                        "data_collections",
                        counts.entrySet().stream()
                                .map(count -> new Struct(COLLECTION)
                                        .put("data_collection", count.getKey().toString())
                                        .put("event_count", count.getValue()))
                                .toList());
        counts.clear();
        total = 0;
        return value;
    }

    private static Struct value(ChangeEvent change, String status) {
        return new Struct(VALUE)
                .put("status", status)
                .put("id", id(change.position()))
                .put(Envelope.TS_MS, change.micros() / 1000);
    }

    private static String id(Position position) {
        return position.txid() + ":" + position.lastEvent();
    }
}
