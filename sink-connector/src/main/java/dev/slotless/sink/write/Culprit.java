package dev.slotless.sink.write;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import dev.slotless.sink.table.Row;
import dev.slotless.sink.table.Table.Column;
import dev.slotless.sink.table.UnchangedValues;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Finds the columns that a refusal is about, which PostgreSQL names only for NOT NULL. */
final class Culprit {
    private static final String CONSTRAINED = """
            SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
            WHERE conrelid = ?::oid AND conname = ? ORDER BY attnum""";

    private Culprit() {}

    /** Rolls back the failed transaction, since the search takes queries. The caller rolls back the search's. */
    static List<String> columns(Connection connection, Row row, SQLException refusal) throws SQLException {
        ServerErrorMessage server = refusal instanceof PSQLException e ? e.getServerErrorMessage() : null;
        if (server == null) {
            return List.of();
        }
        if (server.getColumn() != null) {
            return List.of(server.getColumn());
        }
        connection.rollback();
        if (server.getTable() != null) {
            long table = row.binding().table().oid();
            return Sql.list(connection, CONSTRAINED, found -> found.getString(1), table, server.getConstraint());
        }
        Sql.script(connection, Sql.PIN_TEXT_FORMS);
        List<@Nullable String> texts = row.isDelete() ? row.before() : row.after();
        for (int place = 0; place < texts.size(); place++) {
            Column column = row.binding().column(place);
            boolean sent = row.isDelete() ? texts.get(place) != null : !UnchangedValues.isKept(texts.get(place));
            if (sent && !accepts(connection, column, texts.get(place))) {
                return List.of(column.name());
            }
        }
        return List.of();
    }

    /** A cast would cut a value that is too long. Filling a record applies the length, as an assignment does. */
    private static boolean accepts(Connection connection, Column column, @Nullable String text) throws SQLException {
        try {
            Sql.execute(
                    connection,
                    "SELECT ?::text::%s, v FROM json_to_record(json_build_object('v', ?::text)) AS r (v %s)"
                            .formatted(column.inputType(), column.type()),
                    text,
                    text);
            return true;
        } catch (SQLException e) {
            if (Failure.of(e) != Failure.DATA) {
                throw e;
            }
            return false;
        }
    }
}
