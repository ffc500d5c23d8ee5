package dev.slotless.source.catalog;

import dev.slotless.config.BadSettingException;
import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.source.config.Keys;
import dev.slotless.source.config.TableSelection;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A table that the include and exclude lists select. Finding it does not need the {@code slotless} schema.
 *
 * @param unsupportedReason why its changes cannot all be logged, if so
 * @param owned whether this role may put triggers on it
 * @param readable whether this role may read it
 * @param rowSecurityActive whether row security hides rows from this role
 */
public record SelectedTable(
        TableName name,
        @Nullable String unsupportedReason,
        boolean deferrableKey,
        boolean owned,
        boolean readable,
        boolean rowSecurityActive) {

    /** A query for the selected tables' {@code oid}, {@code schema_name} and {@code table_name}. */
    public static String query(TableSelection selection) {
        return """
                SELECT oid, schema_name, table_name
                FROM (SELECT c.oid, n.nspname::text AS schema_name, c.relname::text AS table_name
                      FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
                      WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition
                        AND n.nspname NOT IN ('slotless', 'information_schema') AND n.nspname !~ '^pg_') AS tables
                WHERE\s""" + selection.condition();
    }

    /** Oldest first. */
    public static List<SelectedTable> list(Connection connection, TableSelection selection) throws SQLException {
        String sql = """
                SELECT schema_name, table_name,
                       CASE WHEN c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid)
                            THEN 'other tables inherit from it, and its triggers would miss their rows'
                            WHEN c.relpersistence = 'u'
                            THEN 'it is unlogged, so a crash would empty it without a trace'
                            WHEN c.relkind = 'p' AND EXISTS (
                                WITH RECURSIVE tree (member) AS (
                                    SELECT c.oid UNION ALL SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member)
                                SELECT FROM tree JOIN pg_class p ON p.oid = member
                                WHERE p.relkind = 'f' OR p.relpersistence = 'u')
                            THEN 'a partition of it is foreign or unlogged, and can change without a trace'
                       END,
                       EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND NOT indimmediate),
                       pg_has_role(c.relowner, 'USAGE'),
                       has_schema_privilege(c.relnamespace, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'),
                       row_security_active(c.oid)
                FROM (%s) AS selected JOIN pg_class c USING (oid)
                ORDER BY oid""".formatted(query(selection));
        return Sql.list(
                connection,
                sql,
                row -> new SelectedTable(
                        new TableName(row.getString(1), row.getString(2)),
                        row.getString(3),
                        row.getBoolean(4),
                        row.getBoolean(5),
                        row.getBoolean(6),
                        row.getBoolean(7)));
    }

    /** Throws if the table cannot be captured under these settings. */
    public void check(TableSelection selection) {
        if (unsupportedReason != null) {
            throw new BadSettingException(
                    selection.mainList(),
                    "Table %s cannot be captured: %s. Take it off the list, or add it to %s."
                            .formatted(name, unsupportedReason, Keys.TABLE_EXCLUDE));
        }
        if (deferrableKey && selection.keyColumns(name).isEmpty()) {
            throw new BadSettingException(
                    Keys.KEY_COLUMNS,
                    ("The primary key of %1$s is deferrable, so two rows can share it for a while, and would become one."
                                    + " Make it NOT DEFERRABLE, name another unique key here, or make the table keyless"
                                    + " with '%1$s:'.")
                            .formatted(name));
        }
    }

    /** Throws if a snapshot would not see every row. */
    public void checkReadable(String role) {
        if (!readable) {
            throw new BadSettingException(
                    Keys.USER,
                    "Role %s may not read %s. Run: GRANT USAGE ON SCHEMA %s TO %s; GRANT SELECT ON %s TO %4$s"
                            .formatted(role, name, Sql.identifier(name.schema()), Sql.identifier(role), name.quoted()));
        }
        if (rowSecurityActive) {
            throw new BadSettingException(
                    Keys.USER,
                    ("Row security hides rows of %s from role %s, so a snapshot would be incomplete. Use a role with"
                                    + " BYPASSRLS, or the table's owner without FORCE ROW LEVEL SECURITY.")
                            .formatted(name, role));
        }
    }
}
