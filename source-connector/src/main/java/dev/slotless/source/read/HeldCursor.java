package dev.slotless.source.read;

import dev.slotless.jdbc.Sql;
import dev.slotless.source.catalog.TextRow;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** A query's rows in a cursor {@code WITH HOLD}: the commit reads them all, and the server keeps them under no lock. */
final class HeldCursor {
    /** Takes a row, and the length of its text. */
    @FunctionalInterface
    interface Consumer {
        void accept(TextRow row, int bytes) throws SQLException, InterruptedException;
    }

    private static final int FETCH = 2048;

    // FETCH limits rows and not bytes, so wide rows could fill the heap. Each row is therefore followed by one NULL row
    // for each kilobyte of its text, and a fetch brings at most FETCH kilobytes plus one row. Rows have the same text
    // form as in the log.
    private static final String DECLARE = """
            DECLARE %s NO SCROLL CURSOR WITH HOLD FOR
            SELECT CASE WHEN n = 0 THEN line END
            FROM (SELECT line, generate_series(0, octet_length(line) / 1024) AS n
                  FROM (SELECT textin(record_out(ROW(r.*))) AS line FROM (%s) AS r OFFSET 0) AS lines) AS padded""";

    private final Connection connection;
    private final String name;

    HeldCursor(Connection connection, String name, String query) throws SQLException {
        this.connection = connection;
        this.name = name;
        Sql.script(connection, DECLARE.formatted(name, query));
    }

    /** Only after the commit, and only once. Returns the number of rows. */
    long forEach(int columns, Consumer consumer) throws SQLException, InterruptedException {
        long count = 0;
        for (int fetched = FETCH; fetched == FETCH; ) {
            try (Statement statement = connection.createStatement();
                    ResultSet rows = statement.executeQuery("FETCH " + FETCH + " FROM " + name)) {
                for (fetched = 0; rows.next(); fetched++) {
                    String text = rows.getString(1);
                    if (text != null) {
                        consumer.accept(new TextRow(RecordText.parse(text, columns)), text.length());
                        count++;
                    }
                }
            }
        }
        return count;
    }
}
