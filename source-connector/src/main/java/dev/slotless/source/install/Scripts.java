package dev.slotless.source.install;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.slotless.jdbc.Sql;
import dev.slotless.source.catalog.Candidate;
import dev.slotless.source.config.Selection;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.config.SourceConfig.SnapshotMode;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** The SQL under {@code sql/capture}, put together for the connector or for a DBA. */
public final class Scripts {
    /** The version of the tables in the {@code slotless} schema. */
    static final int FORMAT = 2;

    /** Waits for any other transaction that is installing. */
    static final String TAKE_TURNS =
            "DO $$ BEGIN PERFORM pg_catalog.pg_advisory_xact_lock(pg_catalog.hashtext('slotless')); END $$";

    private static final String FILES = Stream.of(
                    "tables",
                    "segments",
                    "views",
                    "upgrade",
                    "columns",
                    "log",
                    "generate",
                    "triggers",
                    "rights",
                    "windows",
                    "watch",
                    "handover",
                    "prune",
                    "upkeep",
                    "progress")
            .map(Scripts::file)
            .collect(joining("\n"));

    static final String CHECKSUM = UUID.nameUUIDFromBytes(FILES.getBytes(UTF_8)).toString();

    private Scripts() {}

    /** Everything that a DBA has to run for a connector with these settings. With none, the schema alone. */
    public static String install(Map<String, String> connectorConfig) {
        String script = "-- Installs Slotless, or brings it up to date. Run it outside a transaction.\n"
                + "BEGIN ISOLATION LEVEL READ COMMITTED;\n" + schema() + "COMMIT;\n";
        if (connectorConfig.isEmpty()) {
            return script + "\n"
                    + perTable("\nBEGIN\n    CALL slotless.upgrade_triggers(" + SourceConfig.DEFAULT_LOCK_TIMEOUT_MILLIS
                            + ");\nEND\n");
        }
        SourceConfig config = new SourceConfig(connectorConfig);
        return script + "\n" + file("grants").replace(":role", Sql.identifier(config.user())) + "\n" + tables(config);
    }

    public static String uninstall() {
        return file("uninstall");
    }

    /** For one transaction. */
    static String schema() {
        return """
                SET LOCAL standard_conforming_strings = on;
                %s;

                %s
                INSERT INTO slotless.installation (format, checksum) VALUES (%s, '%s')
                ON CONFLICT (only_row) DO UPDATE SET format = excluded.format, checksum = excluded.checksum;
                """.formatted(TAKE_TURNS, FILES, FORMAT, CHECKSUM);
    }

    private static String tables(SourceConfig config) {
        Selection selection = config.selection();
        String filters = selection.filteredTables().stream()
                .map(table ->
                        "WHEN lower(%s) THEN %s ".formatted(Sql.literal(table), Sql.literal(selection.filter(table))))
                .collect(joining());
        String body = """

                DECLARE
                    t record;
                BEGIN
                    CALL slotless.upgrade_triggers(%11$s);
                    FOR t IN
                %s    LOOP
                        PERFORM slotless.patiently(format('SELECT %s(slotless.define(%%L, %%L, %%L, %%L, %%L, %%L, %%L, %%L, %%L))',
                            %s, t.schema_name, t.table_name, %s, %s, %s, %s, %9$s, %10$s), %11$s);
                        EXECUTE format('GRANT USAGE ON SCHEMA %%I TO %%I', t.schema_name, %8$s);
                        EXECUTE format('GRANT SELECT ON %%I.%%I TO %%I', t.schema_name, t.table_name, %8$s);
                        COMMIT;
                    END LOOP;
                END
                """.formatted(
                Candidate.query(selection).replaceAll("(?m)^(?=SELECT|FROM|WHERE| {6})", " ".repeat(8)) + "\n",
                config.snapshotMode() == SnapshotMode.INITIAL_ONLY ? "slotless.refresh" : "slotless.attach",
                Sql.literal(config.connectorName()),
                Sql.literal(selection.includeColumns()),
                Sql.literal(selection.excludeColumns()),
                filters.isEmpty() ? "NULL" : "CASE lower(t.schema_name || '.' || t.table_name) " + filters + "END",
                selection.truncateRows(),
                Sql.literal(config.user()),
                config.omitsLargeValues(),
                config.omitsLargeValues() ? selection.keyColumnsExpression() : "NULL",
                config.lockTimeoutMillis());
        return perTable(body);
    }

    private static String perTable(String body) {
        String tag = "$tables$";
        while (body.contains(tag)) {
            tag = "$_" + tag.substring(1);
        }
        return "-- One table in each transaction: its triggers and, for a connector, the right to read it.\nDO " + tag
                + body + tag + ";\n";
    }

    private static String file(String name) {
        return Sql.resource(Scripts.class, name + ".sql");
    }
}
