package dev.slotless.sink;

import dev.slotless.config.BadSettingException;
import dev.slotless.jdbc.Database;
import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.sink.checkpoint.CheckpointTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Tries a configuration against its database, and changes nothing there. */
final class DestinationCheck {
    private static final String MISSING_GRANTS = """
            SELECT format('GRANT %s ON %s TO %I', string_agg(privilege, ', '), relation, current_user)
            FROM to_regclass(?) AS relation, unnest(?::text[]) AS privilege
            WHERE NOT has_table_privilege(relation, privilege)
            GROUP BY relation
            """;

    private static final String MISSING_USAGE = """
            SELECT format('GRANT USAGE ON SCHEMA %I TO %I', nspname, current_user)
            FROM pg_namespace JOIN pg_class ON relnamespace = pg_namespace.oid
            WHERE nspname = ? AND relname = ? AND NOT has_schema_privilege(pg_namespace.oid, 'USAGE')
            """;

    private DestinationCheck() {}

    /** Throws {@link BadSettingException} for the key at fault. */
    static void run(SinkConfig config) {
        Database database = config.database();
        try (Connection connection = database.connect()) {
            List<String> grants = new ArrayList<>();
            for (String name : CheckpointTable.NAMES) {
                requirePresentOrCreatable(connection, name);
                grants.addAll(missingGrants(connection, name, "SELECT", "INSERT", "UPDATE"));
            }
            for (TableName table : expectedTables(config, Destination.defaultSchema(connection))) {
                List<String> usage =
                        Sql.list(connection, MISSING_USAGE, row -> row.getString(1), table.schema(), table.table());
                grants.addAll(
                        usage.isEmpty()
                                ? missingGrants(connection, table.quoted(), "SELECT", "INSERT", "UPDATE", "DELETE")
                                : usage);
            }
            if (!grants.isEmpty()) {
                throw new BadSettingException(
                        SinkConfig.USERNAME, "The role lacks privileges. Run: " + String.join("; ", grants));
            }
        } catch (SQLException e) {
            throw new BadSettingException(keyAtFault(e), "Cannot use " + database + ": " + Failure.describe(e));
        }
    }

    private static String keyAtFault(SQLException e) {
        return switch (Database.LoginSetting.atFault(e)) {
            case ADDRESS, DATABASE -> SinkConfig.URL;
            case USER -> SinkConfig.USERNAME;
            case PASSWORD -> SinkConfig.PASSWORD;
        };
    }

    private static void requirePresentOrCreatable(Connection connection, String name) throws SQLException {
        if (!CheckpointTable.exists(connection, name)
                && !Sql.test(
                        connection,
                        "SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace"
                                + " WHERE nspname = current_schema()")) {
            throw new BadSettingException(
                    SinkConfig.USERNAME,
                    "The role may not create the table " + name + ". Grant it CREATE on schema "
                            + Destination.defaultSchema(connection) + ", or create " + CheckpointTable.NAMES
                            + " for it");
        }
    }

    /** Nothing for a table that does not exist: it may still be created before its first record comes. */
    private static List<String> missingGrants(Connection connection, String table, String... privileges)
            throws SQLException {
        return Sql.list(connection, MISSING_GRANTS, row -> row.getString(1), table, privileges);
    }

    /** Only records name their tables for certain, but a topic called {@code prefix.schema.table} gives one away. */
    private static List<TableName> expectedTables(SinkConfig config, String defaultSchema) {
        List<TableName> tables = new ArrayList<>();
        for (String topic : config.untransformedTopics()) {
            String[] parts = topic.split("\\.", -1);
            if (parts.length >= 3) {
                tables.add(config.tableNameFormat()
                        .apply(topic, parts[1], parts[parts.length - 2], parts[parts.length - 1], defaultSchema));
            }
        }
        return tables;
    }
}
