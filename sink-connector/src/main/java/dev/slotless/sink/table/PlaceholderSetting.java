package dev.slotless.sink.table;

import dev.slotless.value.Placeholder;
import java.util.Objects;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** The setting that tells {@link UnchangedValues} what to look for. */
public final class PlaceholderSetting {
    private static final String KEY = "unavailable.value.placeholder";

    private PlaceholderSetting() {}

    public static void define(ConfigDef definition, String group) {
        definition.define(
                KEY,
                ConfigDef.Type.STRING,
                Placeholder.DEFAULT,
                ConfigDef.LambdaValidator.with((key, value) -> parse(value), () -> "text, or hex:digits"),
                ConfigDef.Importance.LOW,
                "The Debezium source's setting of the same name. Where a record holds this value, the column keeps its"
                        + " old one.",
                group,
                1,
                ConfigDef.Width.MEDIUM,
                "Placeholder for unchanged values");
    }

    public static Placeholder of(AbstractConfig config) {
        return parse(config.getString(KEY));
    }

    private static Placeholder parse(@Nullable Object value) {
        try {
            return new Placeholder(Objects.toString(value, ""));
        } catch (IllegalArgumentException e) {
            throw new ConfigException(KEY, value, "Write some text, or hex: and pairs of hex digits");
        }
    }
}
