package dev.slotless.sink;

import dev.slotless.config.BadSettingException;
import dev.slotless.config.ConfigDefBuilder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigValue;

/** The sink's own way to the brokers. Connect shares neither its clients nor their settings with a task. */
final class BrokerSettings {
    private static final String PREFIX = "kafka.";

    static final String SERVERS = PREFIX + AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG;

    private static final List<String> SECRETS = List.of(
            "sasl.jaas.config",
            "ssl.key.password",
            "ssl.keystore.key",
            "ssl.keystore.password",
            "ssl.truststore.password");

    private BrokerSettings() {}

    static void define(ConfigDefBuilder keys) {
        keys.add(SERVERS, ConfigDef.Type.STRING, "", null, Importance.HIGH, """
                The brokers that the worker reads from. With them the sink stops when records were deleted before it \
                applied them, or a topic was recreated. Without, it can only suspect that. Any other \
                `kafka.<property>` goes to its admin client, such as `kafka.security.protocol`.""");
        for (String secret : SECRETS) {
            String description = "The admin client's `" + secret + "`.";
            keys.add(PREFIX + secret, ConfigDef.Type.PASSWORD, null, null, Importance.LOW, description);
        }
    }

    /** The admin client's settings, or none. Throws {@link BadSettingException} for one that it would refuse. */
    static Map<String, Object> of(AbstractConfig config) {
        Map<String, String> given = new HashMap<>();
        config.originalsWithPrefix(PREFIX).forEach((key, value) -> {
            if (value != null && !value.toString().isBlank()) {
                given.put(key, value.toString());
            }
        });
        if (given.isEmpty()) {
            return Map.of();
        }
        if (config.getString(SERVERS).isBlank()) {
            throw new BadSettingException(SERVERS, "Name the brokers, or remove the other kafka. settings.");
        }
        for (ConfigValue value : AdminClientConfig.configDef().validate(given)) {
            if (given.containsKey(value.name()) && !value.errorMessages().isEmpty()) {
                throw new BadSettingException(
                        PREFIX + value.name(), value.errorMessages().get(0));
            }
        }
        return Map.copyOf(given);
    }
}
