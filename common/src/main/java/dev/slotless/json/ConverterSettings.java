package dev.slotless.json;

import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;

/** The settings of Kafka's {@code JsonConverter}, with its names and defaults. */
record ConverterSettings(
        boolean schemas, int cacheSize, String schemaContent, boolean numericDecimals, boolean nullIsDefault) {
    private static final String SCHEMAS = "schemas.enable";
    private static final String CACHE_SIZE = "schemas.cache.size";
    private static final String SCHEMA_CONTENT = "schema.content";
    private static final String DECIMAL_FORMAT = "decimal.format";
    private static final String NULL_IS_DEFAULT = "replace.null.with.default";

    static final ConverterSettings DEFAULTS = of(Map.of());

    static ConverterSettings of(Map<String, ?> configs) {
        AbstractConfig config = new AbstractConfig(definition(), configs, false);
        String content = config.getString(SCHEMA_CONTENT);
        return new ConverterSettings(
                config.getBoolean(SCHEMAS),
                config.getInt(CACHE_SIZE),
                content == null ? "" : content,
                config.getString(DECIMAL_FORMAT).equalsIgnoreCase("NUMERIC"),
                config.getBoolean(NULL_IS_DEFAULT));
    }

    static ConfigDef definition() {
        return new ConfigDef()
                .define(
                        SCHEMAS,
                        ConfigDef.Type.BOOLEAN,
                        true,
                        ConfigDef.Importance.HIGH,
                        "Whether each message holds its schema beside its payload.")
                .define(
                        CACHE_SIZE,
                        ConfigDef.Type.INT,
                        1000,
                        ConfigDef.Importance.LOW,
                        "How many schemas to remember in each direction.")
                .define(
                        SCHEMA_CONTENT,
                        ConfigDef.Type.STRING,
                        null,
                        ConfigDef.Importance.LOW,
                        "A schema, as JSON, by which to read messages that are a bare payload. Needs " + SCHEMAS + ".")
                .define(
                        DECIMAL_FORMAT,
                        ConfigDef.Type.STRING,
                        "BASE64",
                        ConfigDef.CaseInsensitiveValidString.in("BASE64", "NUMERIC"),
                        ConfigDef.Importance.LOW,
                        "How decimals are written. Both forms are read.")
                .define(
                        NULL_IS_DEFAULT,
                        ConfigDef.Type.BOOLEAN,
                        true,
                        ConfigDef.Importance.LOW,
                        "Whether a null becomes its schema's default value, where there is one.");
    }
}
