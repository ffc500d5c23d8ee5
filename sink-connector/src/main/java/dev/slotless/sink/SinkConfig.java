package dev.slotless.sink;

import dev.slotless.config.BadSetting;
import dev.slotless.config.Choice;
import dev.slotless.jdbc.Database;
import dev.slotless.sink.change.SchemalessSettings;
import dev.slotless.sink.change.TableNameFormat;
import dev.slotless.sink.evolution.Mode;
import dev.slotless.sink.gap.BrokerSettings;
import dev.slotless.sink.table.PlaceholderSetting;
import dev.slotless.sink.transaction.ForeignKeys;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.LambdaValidator;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigDef.Width;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;

/** The sink's settings. */
public final class SinkConfig extends AbstractConfig {
    private static final String CONNECTION_PREFIX = "connection.";

    static final String URL = CONNECTION_PREFIX + "url";
    static final String USERNAME = CONNECTION_PREFIX + "username";
    static final String PASSWORD = CONNECTION_PREFIX + "password";
    static final String TABLE_NAME_FORMAT = "table.name.format";
    static final String APPLY_MODE = "apply.mode";
    static final String STRICT = "apply.strict";
    static final String SCHEMA_EVOLUTION = "schema.evolution";
    static final String BATCH_SIZE = "batch.size";
    static final String MAX_RETRIES = "max.retries";
    static final String RETRY_BACKOFF = "retry.backoff.ms";
    static final String LOCK_TIMEOUT = "lock.timeout.ms";
    static final String ISOLATION = "consumer.override.isolation.level";

    private static final String DEAD_LETTER_TOPIC = "errors.deadletterqueue.topic.name";

    /** The connector gives each task its number under this key. */
    static final String TASK = "slotless.task";

    static final int UNLIMITED = -1;

    enum ApplyMode {
        ROWS,
        TRANSACTIONS
    }

    public SinkConfig(Map<String, String> settings) {
        super(definition(), OtherSinks.read(settings).accepted(), false);
    }

    static ConfigDef definition() {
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
                        LambdaValidator.with(SinkConfig::checkUrl, () -> "jdbc:postgresql://host:port/database"),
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
                        LambdaValidator.with(SinkConfig::checkFormat, () -> "table or schema.table"),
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
            throw new BadSetting(key, "Write it as jdbc:postgresql://host:port/database");
        }
    }

    private static void checkFormat(String key, @Nullable Object format) {
        try {
            var unused = new TableNameFormat(Objects.toString(format, ""));
        } catch (IllegalArgumentException e) {
            throw new ConfigException(key, format, e.getMessage());
        }
    }

    String connectorName() {
        return frameworkSetting("name");
    }

    /** From 0. */
    int task() {
        return frameworkSetting(TASK).isEmpty() ? 0 : Integer.parseInt(frameworkSetting(TASK));
    }

    public Database database() {
        Map<String, Object> driver = new HashMap<>(originalsWithPrefix(CONNECTION_PREFIX));
        List.of(URL, USERNAME, PASSWORD).forEach(key -> driver.remove(key.substring(CONNECTION_PREFIX.length())));
        Password password = getPassword(PASSWORD);
        return new Database(
                getString(URL),
                getString(USERNAME),
                password == null ? null : password.value(),
                "slotless-sink " + connectorName(),
                driver);
    }

    /** The listed topics, unless a transform may change where their records go. */
    List<String> untransformedTopics() {
        return frameworkSetting("transforms").isBlank() ? topics() : List.of();
    }

    List<String> topics() {
        return Arrays.stream(frameworkSetting(SinkConnector.TOPICS_CONFIG).split(",", -1))
                .map(String::strip)
                .filter(topic -> !topic.isEmpty())
                .distinct()
                .toList();
    }

    public boolean subscribesTo(String topic) {
        String regex = frameworkSetting(SinkTask.TOPICS_REGEX_CONFIG).strip();
        return regex.isEmpty() ? topics().contains(topic) : topic.matches(regex);
    }

    boolean wholeTransactions() {
        return new Choice<>(ApplyMode.class).parse(APPLY_MODE, getString(APPLY_MODE)) == ApplyMode.TRANSACTIONS;
    }

    ForeignKeys.Policy foreignKeys() {
        return new Choice<>(ForeignKeys.Policy.class).parse(ForeignKeys.SETTING, getString(ForeignKeys.SETTING));
    }

    public TableNameFormat tableNameFormat() {
        return new TableNameFormat(getString(TABLE_NAME_FORMAT));
    }

    public Mode schemaEvolution() {
        return new Choice<>(Mode.class).parse(SCHEMA_EVOLUTION, getString(SCHEMA_EVOLUTION));
    }

    boolean strict() {
        return getBoolean(STRICT);
    }

    /** Whether bad records go to Connect's dead-letter queue. */
    boolean deadLetters() {
        return frameworkSetting("errors.tolerance").strip().equalsIgnoreCase("all");
    }

    void requireNoLoss() {
        if (deadLetters() && frameworkSetting(DEAD_LETTER_TOPIC).isBlank()) {
            throw new BadSetting(
                    DEAD_LETTER_TOPIC, "With errors.tolerance=all, name a topic here, or a bad record would be lost.");
        }
    }

    /** The worker's own converter may keep them too, but a connector cannot see its settings. */
    boolean keepsNulls() {
        return frameworkSetting("value.converter.replace.null.with.default").equalsIgnoreCase("false");
    }

    /** The worker's own consumer settings may say so too, but a connector cannot see them. */
    boolean readsCommitted() {
        return frameworkSetting(ISOLATION).strip().equals("read_committed");
    }

    /** Whether a transform is there to drop records. */
    boolean filters() {
        return originals().keySet().stream()
                .anyMatch(key -> key.matches("transforms\\..*\\.type")
                        && frameworkSetting(key).contains("Filter"));
    }

    int batchSize() {
        return getInt(BATCH_SIZE);
    }

    int maxRetries() {
        return getInt(MAX_RETRIES);
    }

    int retryBackoffMillis() {
        return getInt(RETRY_BACKOFF);
    }

    int lockTimeoutMillis() {
        return getInt(LOCK_TIMEOUT);
    }

    private String frameworkSetting(String key) {
        return Objects.toString(originals().get(key), "");
    }
}
