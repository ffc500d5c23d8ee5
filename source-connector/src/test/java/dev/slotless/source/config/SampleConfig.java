package dev.slotless.source.config;

import java.util.HashMap;
import java.util.Map;

/** Settings that need no database. */
public final class SampleConfig {
    private SampleConfig() {}

    /** The least that is valid, and then these keys and values in turn. */
    public static SourceConfig with(String... keysAndValues) {
        Map<String, String> settings = new HashMap<>(Map.of(
                "database.hostname", "localhost",
                "database.dbname", "shop",
                "database.user", "cdc",
                "topic.prefix", "shop",
                "table.include.list", ".*"));
        for (int i = 0; i < keysAndValues.length; i += 2) {
            settings.put(keysAndValues[i], keysAndValues[i + 1]);
        }
        return new SourceConfig(settings);
    }
}
