package dev.slotless.json;

import dev.slotless.config.Version;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.HeaderConverter;
import org.jspecify.annotations.Nullable;

/**
 * Writes the bytes that Kafka's {@code JsonConverter} writes, and reads the values that it reads, under the same
 * settings. Once configured, it is safe for several threads.
 */
public final class FastJsonConverter implements Converter, HeaderConverter, Versioned {
    private MessageWriter writer = new MessageWriter(ConverterSettings.DEFAULTS);
    private MessageReader reader = new MessageReader(ConverterSettings.DEFAULTS);

    @Override
    public String version() {
        return Version.CURRENT;
    }

    @Override
    public ConfigDef config() {
        return ConverterSettings.definition();
    }

    @Override
    public void configure(Map<String, ?> configs, boolean isKey) {
        configure(configs);
    }

    @Override
    public void configure(Map<String, ?> configs) {
        ConverterSettings settings = ConverterSettings.of(configs);
        writer = new MessageWriter(settings);
        reader = new MessageReader(settings);
    }

    @Override
    public byte @Nullable [] fromConnectData(String topic, @Nullable Schema schema, @Nullable Object value) {
        return schema == null && value == null ? null : writer.write(schema, value);
    }

    @Override
    public SchemaAndValue toConnectData(String topic, byte @Nullable [] value) {
        return value == null ? SchemaAndValue.NULL : reader.read(value);
    }

    @Override
    public byte @Nullable [] fromConnectHeader(
            String topic, String headerKey, @Nullable Schema schema, @Nullable Object value) {
        return fromConnectData(topic, schema, value);
    }

    @Override
    public SchemaAndValue toConnectHeader(String topic, String headerKey, byte @Nullable [] value) {
        return toConnectData(topic, value);
    }

    @Override
    public void close() {}
}
