package dev.slotless.source.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.slotless.source.catalog.Row;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** Reads a row as {@code record_out} writes it. */
final class RowText {
    private RowText() {}

    /** Unescapes in place, so the text is spent afterwards. */
    static Row parse(byte[] text, int columns) {
        int end = text.length - 1;
        require(end > 0 && text[0] == '(' && text[end] == ')', columns);
        @Nullable String[] values = new String[columns];
        int in = 1;
        for (int column = 0; column < columns; column++) {
            require(column == 0 || text[in++] == ',', columns);
            int start = in;
            if (text[in] == '"') {
                int out = start;
                for (in++; in < end && (text[in] != '"' || text[in + 1] == '"'); in++) {
                    text[out++] = text[in] == '"' || text[in] == '\\' ? text[++in] : text[in];
                }
                require(in++ < end, columns);
                values[column] = new String(text, start, out - start, UTF_8);
            } else {
                while (in < end && text[in] != ',') {
                    in++;
                }
                values[column] = in == start ? null : new String(text, start, in - start, UTF_8);
            }
        }
        require(in == end, columns);
        return new Row(values);
    }

    private static void require(boolean condition, int columns) {
        if (!condition) {
            throw new ConnectException("A snapshot got a text that is not a row of " + columns
                    + " columns. Restart the task to read it again.");
        }
    }
}
