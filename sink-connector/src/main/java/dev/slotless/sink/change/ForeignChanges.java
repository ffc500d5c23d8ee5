package dev.slotless.sink.change;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.record.ChangeRecord.Image;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.Field;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the tables of the changes that Slotless did not write, and checks what their sources leave open. */
public final class ForeignChanges {
    private static final Logger LOG = LoggerFactory.getLogger(ForeignChanges.class);

    /** A schema without such a table comes with an empty name. */
    private static final String ALIKE = """
            SELECT nspname, coalesce(relname, '')
            FROM pg_namespace s
            LEFT JOIN pg_class ON relnamespace = s.oid AND relkind IN ('r', 'p', 'v', 'f')
                AND lower(relname::text COLLATE "default") IN (SELECT lower(n) FROM unnest(?::text[]) AS n)
            WHERE lower(nspname::text COLLATE "default") IN (SELECT lower(n) FROM unnest(?::text[]) AS n)
            """;

    private final Partitions partitions;
    private final boolean keepsNulls;
    private final Map<TableName, TableName> askedAs = new HashMap<>();
    private final Set<TableName> checked = new HashSet<>();

    /** {@code keepsNulls} tells that the converter is known not to put a field's default in place of a null. */
    public ForeignChanges(Partitions partitions, boolean keepsNulls) {
        this.partitions = partitions;
        this.keepsNulls = keepsNulls;
    }

    /** The same changes, with their tables as the destination spells them. Slotless's own cost no query. */
    public List<Change> route(Connection connection, List<Change> changes) throws SQLException {
        Map<TableName, Change> wanted = new LinkedHashMap<>();
        for (Change change : changes) {
            if (change.isForeign()) {
                wanted.putIfAbsent(change.destination(), change);
                check(connection, change);
            }
        }
        if (wanted.isEmpty()) {
            return changes;
        }
        List<TableName> present = Sql.list(
                connection,
                ALIKE,
                row -> new TableName(row.getString(1), row.getString(2)),
                wanted.keySet().stream().map(TableName::table).toArray(String[]::new),
                wanted.keySet().stream().map(TableName::schema).toArray(String[]::new));
        Map<TableName, TableName> spelled = new HashMap<>();
        wanted.forEach((name, change) -> spelled.put(name, spell(change, present)));
        List<Change> routed = new ArrayList<>(changes.size());
        for (Change change : changes) {
            TableName table = change.isForeign() ? spelled.get(change.destination()) : null;
            routed.add(
                    table == null || table.equals(change.destination())
                            ? change
                            : new Change(change.origin(), change.event(), table));
        }
        return routed;
    }

    private TableName spell(Change change, List<TableName> present) {
        TableName asked = change.destination();
        String schema = Spelling.choose(
                change, asked.schema(), present.stream().map(TableName::schema).toList(), List.of());
        List<String> tables = present.stream()
                .filter(name -> name.schema().equals(schema))
                .map(TableName::table)
                .toList();
        TableName table = new TableName(schema, Spelling.choose(change, asked.table(), tables, List.of()));
        TableName other = askedAs.putIfAbsent(table, asked);
        if (other != null && !other.equals(asked)) {
            throw change.refused("Both " + other + " and " + asked + " would go to " + table
                    + ". Create a table of exactly each name");
        }
        return table;
    }

    private void check(Connection connection, Change change) throws SQLException {
        if (change.isTruncate() && !partitions.isOnlyOne(connection, change)) {
            throw change.refused("It is a truncate without a generation, so it cannot be ordered against the topic's"
                    + " other partitions. Use topics of one partition, or empty the table yourself and keep the"
                    + " record out with a Filter transform");
        }
        Image after = change.event().after();
        if (keepsNulls || after == null || !checked.add(change.destination())) {
            return;
        }
        List<String> exposed = after.fields().schema().fields().stream()
                .filter(field -> field.schema().isOptional() && field.schema().defaultValue() != null)
                .map(Field::name)
                .toList();
        if (!exposed.isEmpty()) {
            LOG.warn(
                    "The fields {} for table {} have defaults, which JsonConverter puts in place of NULL. Set"
                            + " value.converter.replace.null.with.default=false on the source and on this connector.",
                    exposed,
                    change.destination());
        }
    }
}
