package dev.slotless.config;

import org.apache.kafka.common.config.ConfigException;

/** A problem that one setting is at fault for. Unlike its parent, it keeps the key and never prints the value. */
public final class BadSettingException extends ConfigException {
    private final String key;
    private final String reason;

    public BadSettingException(String key, String reason) {
        super(key + ": " + reason);
        this.key = key;
        this.reason = reason;
    }

    public String key() {
        return key;
    }

    public String reason() {
        return reason;
    }
}
