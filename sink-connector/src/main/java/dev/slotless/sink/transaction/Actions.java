package dev.slotless.sink.transaction;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.sink.table.Table;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The foreign keys from and to one table through which the destination changes rows on its own. */
record Actions(List<Link> links) {
    private static final String QUERY = """
            SELECT nspname, relname, conname, referenced, confdeltype = 'c',
                   ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = own AND attnum = ANY (numbers))
            FROM pg_constraint
            JOIN pg_class ON pg_class.oid = conrelid
            JOIN pg_namespace ON pg_namespace.oid = relnamespace,
            LATERAL (VALUES (true, confrelid, confkey), (false, conrelid, conkey)) AS side (referenced, own, numbers)
            WHERE contype = 'f' AND own = ?::oid AND (confdeltype NOT IN ('a', 'r') OR confupdtype NOT IN ('a', 'r'))
            """;

    /**
     * One end of a foreign key.
     *
     * @param referenced whether the table is the parent
     * @param deletes whether it is {@code ON DELETE CASCADE}
     * @param columns the table's own
     */
    record Link(ForeignKey key, boolean referenced, boolean deletes, Set<String> columns) {}

    static Actions of(Connection connection, Table table) throws SQLException {
        return new Actions(Sql.list(
                connection,
                QUERY,
                row -> new Link(
                        new ForeignKey(new TableName(row.getString(1), row.getString(2)), row.getString(3)),
                        row.getBoolean(4),
                        row.getBoolean(5),
                        Set.of((String[]) row.getArray(6).getArray())),
                table.oid()));
    }

    /** A foreign key that deletes the children of this table's rows. */
    Optional<ForeignKey> deleting() {
        for (Link link : links) {
            if (link.referenced() && link.deletes()) {
                return Optional.of(link.key());
            }
        }
        return Optional.empty();
    }

    boolean reachChildren() {
        return !links.isEmpty() && links.stream().anyMatch(Link::referenced);
    }

    /** Whether a parent's change can write to this table. */
    boolean reachIt() {
        return links.stream().anyMatch(link -> !link.referenced());
    }

    /** The columns that children refer to, where those are not the key. */
    Set<String> referencedBeside(Set<String> key) {
        return links.stream()
                .filter(link -> link.referenced() && !link.columns().equals(key))
                .flatMap(link -> link.columns().stream())
                .collect(Collectors.toSet());
    }

    /** Whether a parent's change can rewrite this column. */
    boolean rewrite(String column) {
        return links.stream()
                .anyMatch(link -> !link.referenced() && link.columns().contains(column));
    }
}
