package dev.slotless.sink.table;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A destination table as the catalog describes it.
 *
 * @param oid 0 for a table that does not exist
 * @param columns by name
 * @param foreignKeys the names of the foreign keys that it has
 */
public record Table(
        TableName name,
        long oid,
        Map<String, Column> columns,
        List<UniqueIndex> uniques,
        List<String> foreignKeys,
        boolean hasRules) {

    /**
     * One column.
     *
     * @param number its {@code attnum}
     * @param type as a source describes it: qualified unless it is built in
     * @param inputType what a text is cast to on its way in. It has no length, because a cast to {@code varchar(3)}
     *     cuts a value that an assignment refuses.
     * @param matchType what a text is cast to for finding a row. It rounds as the column does, and never cuts.
     * @param generated computed by the destination, and never written
     * @param alwaysIdentity can be inserted, but not updated
     * @param hasDefault whether it gets a value when an insert leaves it out
     */
    public record Column(
            int number,
            String name,
            String type,
            String inputType,
            String matchType,
            boolean generated,
            boolean alwaysIdentity,
            boolean notNull,
            boolean hasDefault) {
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

    public boolean exists() {
        return oid != 0;
    }

    public boolean hasArbiter(Set<String> key) {
        return uniques.stream()
                .anyMatch(index -> index.arbiter() && index.columns().equals(key));
    }
}
