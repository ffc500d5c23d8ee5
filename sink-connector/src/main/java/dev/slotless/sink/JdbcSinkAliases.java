package dev.slotless.sink;

import dev.slotless.config.BadSettingException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * Reads the settings of Debezium's and Confluent's JDBC sinks.
 *
 * @param settings with this sink's keys in place of theirs
 * @param problems the settings that ask for what this sink does not do
 */
record JdbcSinkAliases(Map<String, String> settings, List<BadSettingException> problems) {
    private static final Map<String, String> ALIASES = Map.of(
            "connection.user", SinkConfig.USERNAME,
            "collection.name.format", SinkConfig.TABLE_NAME_FORMAT,
            "flush.max.retries", SinkConfig.MAX_RETRIES,
            "flush.retry.delay.ms", SinkConfig.RETRY_BACKOFF);

    /** These tune a pool, and must not reach the driver as the other {@code connection.} keys do. */
    private static final Pattern POOL =
            Pattern.compile("connection\\.(pool\\..*|provider|attempts|backoff\\.ms|restart\\.on\\.errors)");

    private static final String AUTO_CREATE = "auto.create";
    private static final String AUTO_EVOLVE = "auto.evolve";

    /** Keys, the values with which they mean what this sink does anyway, and the reason against any other. */
    private record Rule(String keys, String accepted, String reason) {}

    private static final List<Rule> RULES = List.of(
            new Rule("insert\\.mode", "upsert", "The sink always upserts, so that replays converge. Use upsert"),
            new Rule(
                    "delete\\.enabled",
                    "true",
                    "The sink always applies deletes. To keep rows, drop those records with a Filter transform"),
            new Rule(
                    "truncate\\.enabled",
                    "true",
                    "The sink always applies truncates. To keep rows, put t in the source's skipped.operations"),
            new Rule(
                    "(primary\\.key|pk)\\.mode",
                    "record_key",
                    "The sink finds a row by the record's key, or by all its values if it has none. Use record_key"),
            new Rule(
                    "(primary\\.key|pk)\\.fields",
                    "",
                    "The sink uses all fields of the record's key. Remove this, and choose them with the source's"
                            + " message.key.columns"),
            new Rule(
                    "field\\.(in|ex)clude\\.list|fields\\.whitelist",
                    "",
                    "The sink writes every field. Leave columns out with the source's column.exclude.list"),
            new Rule(
                    "(collection|table|column)\\.naming\\.strategy",
                    "io\\.debezium\\..*\\.Default\\w+",
                    "The sink loads no naming classes. Use table.name.format, or a transform"),
            new Rule(
                    "use\\.time\\.zone|database\\.time_zone|db\\.timezone",
                    "(Etc/)?UTC|GMT|Z",
                    "The sink never shifts a time into another zone. Remove this"),
            new Rule("dialect\\.name", "(PostgreSqlDatabaseDialect)?", "The sink writes only to PostgreSQL"),
            new Rule(
                    "quote\\.sql\\.identifiers",
                    "always",
                    "The sink always quotes names, and matches another database's in any letter case. Remove this"),
            new Rule("auto\\.(create|evolve)", "true|false", "Use true or false"));

    static JdbcSinkAliases read(Map<String, String> given) {
        JdbcSinkAliases read = new JdbcSinkAliases(new HashMap<>(given), new ArrayList<>());
        read.settings.keySet().removeIf(key -> POOL.matcher(key).matches());
        given.forEach(read::check);
        ALIASES.forEach((alias, key) -> {
            String value = read.settings.remove(alias);
            if (value != null) {
                read.adopt(alias, key, value);
            }
        });
        read.adoptEvolution();
        return read;
    }

    /** Throws the first problem. */
    Map<String, String> accepted() {
        if (!problems.isEmpty()) {
            throw problems.get(0);
        }
        return settings;
    }

    private void check(String key, String value) {
        for (Rule rule : RULES) {
            if (value != null && key.matches(rule.keys()) && !value.strip().matches("(?i)" + rule.accepted())) {
                problems.add(new BadSettingException(key, rule.reason()));
            }
        }
    }

    private void adopt(String alias, String key, String value) {
        String own = settings.putIfAbsent(key, value);
        if (own != null && !own.strip().equals(value.strip())) {
            problems.add(new BadSettingException(alias, "It contradicts " + key + ". Remove one of them"));
        }
    }

    private void adoptEvolution() {
        boolean create = isOn(AUTO_CREATE);
        if (create != isOn(AUTO_EVOLVE)) {
            problems.add(new BadSettingException(
                    create ? AUTO_CREATE : AUTO_EVOLVE,
                    "The sink creates both tables and columns, or neither. Set schema.evolution=basic instead"));
        } else if (create) {
            adopt(AUTO_CREATE, SinkConfig.SCHEMA_EVOLUTION, "basic");
        }
    }

    private boolean isOn(String key) {
        return Boolean.parseBoolean(Objects.toString(settings.get(key), "").strip());
    }
}
