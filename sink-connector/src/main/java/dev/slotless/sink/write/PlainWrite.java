package dev.slotless.sink.write;

import dev.slotless.jdbc.Sql;
import dev.slotless.sink.table.Binding;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A statement that does just what the source did, without looking first. That is about half the work of a look and an
 * upsert. If the table is not as the source's was, the key's index or the number of rows tells, and it fails.
 */
public final class PlainWrite {
    /** COPY takes one more round trip than INSERT, and less time for each row. */
    static final int FEWEST_ROWS_TO_COPY = 100;

    /** In the order of writing. Deletes free unique values, and keys that differ in text alone, such as 1.0 and 1.00. */
    enum Kind {
        DELETE,
        /** Of rows that a snapshot may not have brought yet. */
        DELETE_ANY,
        /** Of rows that came and went within the batch, and so should not be there. */
        DELETE_NONE,
        UPDATE,
        INSERT,
        UPSERT
    }

    private final Kind kind;
    private final Rows rows;

    private PlainWrite(Kind kind, Rows rows) {
        this.kind = kind;
        this.rows = rows;
    }

    static List<PlainWrite> of(Kind kind, Binding binding, List<List<@Nullable String>> texts) {
        List<Rows> groups = kind.compareTo(Kind.UPDATE) < 0
                ? List.of(new Rows(binding, binding.key(), texts))
                : Rows.byColumns(binding, texts);
        return groups.stream().map(rows -> new PlainWrite(kind, rows)).toList();
    }

    boolean isPossible() {
        return switch (kind) {
            case DELETE, DELETE_ANY, DELETE_NONE -> true;
            case UPDATE -> !rows.updatable().isEmpty();
            case INSERT, UPSERT ->
                rows.places().size() == rows.binding().columns().size();
        };
    }

    public String sql() {
        return switch (kind) {
            case DELETE, DELETE_ANY, DELETE_NONE ->
                "DELETE FROM " + rows.table() + " USING " + rows.stream() + " WHERE " + rows.sameKey();
            case UPDATE -> rows.update();
            case INSERT -> rows.insertFrom(rows.stream());
            case UPSERT -> rows.upsert();
        };
    }

    public Object[] parameters() {
        return rows.parameters();
    }

    /** Fails unless the statement has changed as many rows as the source did. */
    public void confirm(int changed) throws SQLException {
        boolean expected = switch (kind) {
            case DELETE, UPDATE -> changed == rows.texts().size();
            case DELETE_NONE -> changed == 0;
            case DELETE_ANY, INSERT, UPSERT -> true;
        };
        if (!expected) {
            throw new Mismatch();
        }
    }

    public void run(Connection connection) throws SQLException {
        if (kind == Kind.INSERT && rows.texts().size() >= FEWEST_ROWS_TO_COPY) {
            Copy.insert(connection, rows);
        } else {
            confirm(Sql.execute(connection, sql(), parameters()));
        }
    }
}
