package dev.slotless.config;

import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/** Defines settings group by group, in the order in which the configuration reference shows them. */
public final class ConfigDefBuilder {
    private final ConfigDef keys = new ConfigDef();
    private String group = "";
    private int order;

    /** For the settings that follow. */
    public void group(String name) {
        group = name;
    }

    public void add(
            String key,
            ConfigDef.Type type,
            @Nullable Object fallback,
            ConfigDef.@Nullable Validator validator,
            ConfigDef.Importance importance,
            String description) {
        keys.define(key, type, fallback, validator, importance, description, group, ++order, ConfigDef.Width.NONE, key);
    }

    public ConfigDef build() {
        return keys;
    }
}
