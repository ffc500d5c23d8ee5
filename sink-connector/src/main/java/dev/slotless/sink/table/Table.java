package dev.slotless.sink.table;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A destination table as the catalog describes it.
 *
 * @param columns by name
 * @param foreignKeys the names of the foreign keys that it has
 */
public record Table(
        TableName name, long oid, Map<String, Column> columns, List<UniqueIndex> uniques, List<String> foreignKeys) {

    /**
     * One column.
     *
     * @param inputType what a text is cast to on its way in. It has no length, because a cast to {@code varchar(3)}
     *     cuts a value that an assignment refuses.
     * @param matchType what a text is cast to for finding a row. It rounds as the column does, and never cuts.
     * @param generated computed by the destination, and never written
     * @param alwaysIdentity can be inserted, but not updated
     */
    public record Column(String name, String inputType, String matchType, boolean generated, boolean alwaysIdentity) {
        public String quoted() {
            return Sql.identifier(name);
        }
    }

    /**
     * A primary key, unique constraint or unique index.
     *
     * @param arbiter whether {@code ON CONFLICT} can name it by its columns
     */
    public record UniqueIndex(String name, Set<String> columns, boolean arbiter) {}

    public boolean hasArbiter(Set<String> key) {
        return uniques.stream()
                .anyMatch(index -> index.arbiter() && index.columns().equals(key));
    }
}
