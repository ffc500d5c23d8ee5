package dev.slotless.config;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigValue;

/** The answer to a validation request: a {@link ConfigDef}'s own findings, and those of further checks. */
public final class Validation {
    private final Map<String, ConfigValue> values = new LinkedHashMap<>();

    public Validation(ConfigDef definition, Map<String, String> settings) {
        definition.validate(settings).forEach(value -> values.put(value.name(), value));
    }

    public boolean passed() {
        return values.values().stream().allMatch(value -> value.errorMessages().isEmpty());
    }

    public void reject(String key, String message) {
        values.computeIfAbsent(key, ConfigValue::new).addErrorMessage(message);
    }

    public void reject(BadSettingException problem) {
        reject(problem.key(), problem.reason());
    }

    public Config result() {
        return new Config(new ArrayList<>(values.values()));
    }
}
