package dev.slotless.sink.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/** Inserts rows in COPY's text format. */
final class CopyWriter {
    private static final int CHUNK_CHARACTERS = 32 * 1024;

    private CopyWriter() {}

    static void insert(Connection connection, RowArrays rows) throws SQLException {
        List<Integer> places = rows.binding().insertable();
        CopyIn copy = connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyIn("COPY " + rows.binding().table().name().quoted() + " (" + rows.names(places) + ") FROM STDIN");
        StringBuilder lines = new StringBuilder();
        for (List<@Nullable String> row : rows.texts()) {
            for (int place : places) {
                append(lines, row.get(place));
                lines.append('\t');
            }
            lines.setCharAt(lines.length() - 1, '\n');
            if (lines.length() >= CHUNK_CHARACTERS) {
                send(copy, lines);
            }
        }
        send(copy, lines);
        copy.endCopy();
    }

    /** The searches are far quicker than a loop over the characters, and mostly find nothing. */
    private static void append(StringBuilder lines, @Nullable String text) {
        lines.append(
                text == null
                        ? "\\N"
                        : text.replace("\\", "\\\\")
                                .replace("\t", "\\t")
                                .replace("\n", "\\n")
                                .replace("\r", "\\r"));
    }

    private static void send(CopyIn copy, StringBuilder lines) throws SQLException {
        byte[] bytes = lines.toString().getBytes(UTF_8);
        copy.writeToCopy(bytes, 0, bytes.length);
        lines.setLength(0);
    }
}
