package dev.slotless.it.harness.task;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.HeaderConverter;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;

/** One task's converters: those that its connector names, or else the local worker's. */
final class Converters {
    private final Converter key;
    private final Converter value;
    private final HeaderConverter header = new SimpleHeaderConverter();

    Converters(Map<String, String> config) {
        key = create(config, "key.converter", true);
        value = create(config, "value.converter", false);
    }

    /** As on a worker, a connector's settings for a converter count only if it also names the class. */
    private static Converter create(Map<String, String> config, String name, boolean isKey) {
        Map<String, String> settings = new HashMap<>();
        Converter converter = new JsonConverter();
        if (config.containsKey(name)) {
            converter = InProcessRuntime.instantiate(config.get(name), Converter.class);
            config.forEach((setting, text) -> {
                if (setting.startsWith(name + ".")) {
                    settings.put(setting.substring(name.length() + 1), text);
                }
            });
        }
        converter.configure(settings, isKey);
        return converter;
    }

    ProducerRecord<byte[], byte[]> serialize(SourceRecord record) {
        String topic = record.topic();
        Headers headers = new RecordHeaders();
        record.headers()
                .forEach(each -> headers.add(
                        each.key(), header.fromConnectHeader(topic, each.key(), each.schema(), each.value())));
        return new ProducerRecord<>(
                topic,
                record.kafkaPartition(),
                record.timestamp(),
                key.fromConnectData(topic, headers, record.keySchema(), record.key()),
                value.fromConnectData(topic, headers, record.valueSchema(), record.value()),
                headers);
    }

    SinkRecord deserialize(ConsumerRecord<byte[], byte[]> record) {
        String topic = record.topic();
        SchemaAndValue keyData = key.toConnectData(topic, record.headers(), record.key());
        SchemaAndValue valueData = value.toConnectData(topic, record.headers(), record.value());
        ConnectHeaders headers = new ConnectHeaders();
        record.headers()
                .forEach(each -> headers.add(each.key(), header.toConnectHeader(topic, each.key(), each.value())));
        return new SinkRecord(
                topic,
                record.partition(),
                keyData.schema(),
                keyData.value(),
                valueData.schema(),
                valueData.value(),
                record.offset(),
                record.timestamp(),
                record.timestampType(),
                headers);
    }
}
