package dev.slotless.source.publish;

import dev.slotless.record.Envelope;
import dev.slotless.source.config.SourceConfig;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;

/** Debezium's heartbeat records, which show that an idle connector is alive and let its offset move. */
final class Heartbeats {
    private static final Schema KEY = SchemaBuilder.struct()
            .name("io.debezium.connector.common.ServerNameKey")
            .version(1)
            .field("serverName", Schema.STRING_SCHEMA)
            .build();

    private static final Schema VALUE = SchemaBuilder.struct()
            .name("io.debezium.connector.common.Heartbeat")
            .version(1)
            .field(Envelope.TS_MS, Schema.INT64_SCHEMA)
            .build();

    private final Sender sender;
    private final Route topic;
    private final Struct key;

    Heartbeats(SourceConfig config, Sender sender) {
        this.sender = sender;
        topic = new Route(config.heartbeatTopic(), true);
        key = new Struct(KEY).put("serverName", config.topicPrefix());
    }

    void send(Offset offset) throws InterruptedException {
        sender.sendAtLeastAt(offset, topic, key, new Struct(VALUE).put(Envelope.TS_MS, System.currentTimeMillis()));
    }
}
