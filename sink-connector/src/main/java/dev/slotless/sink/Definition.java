package dev.slotless.sink;

import static dev.slotless.sink.SinkConfig.APPLY_MODE;
import static dev.slotless.sink.SinkConfig.BATCH_SIZE;
import static dev.slotless.sink.SinkConfig.LOCK_TIMEOUT;
import static dev.slotless.sink.SinkConfig.MAX_RETRIES;
import static dev.slotless.sink.SinkConfig.PASSWORD;
import static dev.slotless.sink.SinkConfig.RETRY_BACKOFF;
import static dev.slotless.sink.SinkConfig.SCHEMA_EVOLUTION;
import static dev.slotless.sink.SinkConfig.STRICT;
import static dev.slotless.sink.SinkConfig.TABLE_NAME_FORMAT;
import static dev.slotless.sink.SinkConfig.UNLIMITED;
import static dev.slotless.sink.SinkConfig.URL;
import static dev.slotless.sink.SinkConfig.USERNAME;

import dev.slotless.config.BadSettingException;
import dev.slotless.config.Choice;
import dev.slotless.jdbc.Database;
import dev.slotless.sink.SinkConfig.ApplyMode;
import dev.slotless.sink.change.SchemalessSettings;
import dev.slotless.sink.change.TableNameFormat;
import dev.slotless.sink.evolution.Mode;
import dev.slotless.sink.gap.BrokerSettings;
import dev.slotless.sink.table.PlaceholderSetting;
import dev.slotless.sink.transaction.ForeignKeys;
import java.util.Objects;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.LambdaValidator;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigDef.Width;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** The sink's keys, with their defaults and their documentation. */
final class Definition {
    private Definition() {}

    static ConfigDef create() {
        ConfigDef definition = new ConfigDef();
        defineConnection(definition, "Connection");
        defineApplying(definition, "Applying");
        defineRetries(definition, "Retries");
        BrokerSettings.define(definition, "Broker access");
        SchemalessSettings.define(definition, "JSON without schemas");
        PlaceholderSetting.define(definition, "Debezium sources");
        return definition;
    }

    private static void defineConnection(ConfigDef definition, String group) {
        definition
                .define(
                        URL,
                        ConfigDef.Type.STRING,
                        ConfigDef.NO_DEFAULT_VALUE,
                        LambdaValidator.with(Definition::checkUrl, () -> "jdbc:postgresql://host:port/database"),
                        Importance.HIGH,
                        "The destination's JDBC URL. Any other `connection.<property>` goes to the driver, such as"
                                + " `connection.sslmode`.",
                        group,
                        1,
                        Width.LONG,
                        "JDBC URL")
                .define(
                        USERNAME,
                        ConfigDef.Type.STRING,
                        null,
                        Importance.HIGH,
                        "The role that writes to the destination.",
                        group,
                        2,
                        Width.MEDIUM,
                        "User")
                .define(
                        PASSWORD,
                        ConfigDef.Type.PASSWORD,
                        null,
                        Importance.HIGH,
                        "The role's password. A config provider keeps it out of Connect's REST answers.",
                        group,
                        3,
                        Width.MEDIUM,
                        "Password");
    }

    private static void defineApplying(ConfigDef definition, String group) {
        definition
                .define(
                        TABLE_NAME_FORMAT,
                        ConfigDef.Type.STRING,
                        TableNameFormat.SAME_NAME,
                        LambdaValidator.with(Definition::checkFormat, () -> "table or schema.table"),
                        Importance.MEDIUM,
                        "The table that a record goes to. `${schema}` and `${table}` are the source table's, and"
                                + " `${topic}` is the topic with underscores for its dots. Without a schema, the table"
                                + " is in the connection's default one. `${db}` is the source database. Letter case"
                                + " counts for Slotless's own records.",
                        group,
                        1,
                        Width.LONG,
                        "Table name format")
                .define(
                        APPLY_MODE,
                        ConfigDef.Type.STRING,
                        "rows",
                        new Choice<>(ApplyMode.class),
                        Importance.MEDIUM,
                        "`rows` keeps the order of each key's changes, with any number of partitions and tasks."
                                + " `transactions` commits only whole source transactions, with constraints on. It reads the one partition of a"
                                + " source with `topic.mode=single`, in one task.",
                        group,
                        2,
                        Width.SHORT,
                        "Apply mode")
                .define(
                        BATCH_SIZE,
                        ConfigDef.Type.INT,
                        2000,
                        Range.atLeast(1),
                        Importance.MEDIUM,
                        "The most records that are written at once, and with `apply.mode=rows` in one transaction."
                                + " A batch never waits to fill, and is no"
                                + " larger than a poll: raise `consumer.override.max.poll.records` to go beyond 500.",
                        group,
                        3,
                        Width.SHORT,
                        "Batch size")
                .define(
                        SCHEMA_EVOLUTION,
                        ConfigDef.Type.STRING,
                        "none",
                        new Choice<>(Mode.class),
                        Importance.HIGH,
                        "`none` stops with the statements to run when a table does not fit its records. `basic`"
                                + " creates schemas, types, tables and columns. `full` also follows renames and"
                                + " retypes, and drops `NOT NULL` where the source no longer has a value. None drops"
                                + " data.",
                        group,
                        4,
                        Width.SHORT,
                        "Schema evolution")
                .define(
                        STRICT,
                        ConfigDef.Type.BOOLEAN,
                        false,
                        Importance.LOW,
                        "Whether to stop when an update or delete does not find exactly one row, or an insert finds"
                                + " one. Otherwise the row is healed by an upsert, and counted in the log.",
                        group,
                        5,
                        Width.SHORT,
                        "Strict")
                .define(
                        ForeignKeys.SETTING,
                        ConfigDef.Type.STRING,
                        "keep",
                        new Choice<>(ForeignKeys.Policy.class),
                        Importance.MEDIUM,
                        "What `apply.mode=transactions` may do to a foreign key that no order of writing satisfies."
                                + " `keep` stops the task. `defer` makes it deferrable for that window. `suspend` also"
                                + " drops it until a snapshot is complete. The sink restores it, even after a crash.",
                        group,
                        6,
                        Width.SHORT,
                        "Foreign keys");
    }

    private static void defineRetries(ConfigDef definition, String group) {
        definition
                .define(
                        MAX_RETRIES,
                        ConfigDef.Type.INT,
                        UNLIMITED,
                        Range.atLeast(UNLIMITED),
                        Importance.MEDIUM,
                        "How often in a row a batch is tried again after a deadlock, a serialisation failure, a lock"
                                + " timeout or an outage, before the task fails. -1 sets no limit.",
                        group,
                        1,
                        Width.SHORT,
                        "Maximum retries")
                .define(
                        RETRY_BACKOFF,
                        ConfigDef.Type.INT,
                        250,
                        Range.atLeast(1),
                        Importance.LOW,
                        "The wait before the first retry. It doubles with each further one, up to 30 seconds.",
                        group,
                        2,
                        Width.SHORT,
                        "Retry backoff (ms)")
                .define(
                        LOCK_TIMEOUT,
                        ConfigDef.Type.INT,
                        3000,
                        Range.atLeast(1),
                        Importance.LOW,
                        "How long a statement waits for a lock before its batch is rolled back and tried again.",
                        group,
                        3,
                        Width.SHORT,
                        "Lock timeout (ms)");
    }

    private static void checkUrl(String key, @Nullable Object url) {
        if (url == null || !Database.isUrl(url.toString())) {
            throw new BadSettingException(key, "Write it as jdbc:postgresql://host:port/database");
        }
    }

    private static void checkFormat(String key, @Nullable Object format) {
        try {
            var unused = new TableNameFormat(Objects.toString(format, ""));
        } catch (IllegalArgumentException e) {
            throw new ConfigException(key, format, e.getMessage());
        }
    }
}
