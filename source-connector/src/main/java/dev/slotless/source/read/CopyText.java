package dev.slotless.source.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.slotless.source.catalog.Row;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** Reads a line of COPY's text format, as the server writes it. */
final class CopyText {
    private CopyText() {}

    /** Unescapes in place, so the line is spent afterwards. */
    static Row parse(byte[] line, int columns) {
        int end = line.length - 1;
        require(end >= 0 && line[end] == '\n', columns);
        @Nullable String[] texts = new String[columns];
        int in = 0;
        for (int column = 0; column < columns; column++) {
            require(column == 0 || line[in++] == '\t', columns);
            if (line[in] == '\\' && line[in + 1] == 'N') {
                in += 2;
                continue;
            }
            int start = in;
            int out = in;
            for (; in < end && line[in] != '\t' && line[in] != '\n'; in++) {
                line[out++] = line[in] == '\\' ? unescape(line[++in]) : line[in];
            }
            require(in <= end, columns);
            texts[column] = new String(line, start, out - start, UTF_8);
        }
        require(in == end, columns);
        return new Row(texts);
    }

    private static void require(boolean condition, int columns) {
        if (!condition) {
            throw new ConnectException("A snapshot's COPY sent a line that is not a row of " + columns
                    + " columns. Restart the task to read it again.");
        }
    }

    private static byte unescape(byte letter) {
        return switch (letter) {
            case 'b' -> '\b';
            case 'f' -> '\f';
            case 'n' -> '\n';
            case 'r' -> '\r';
            case 't' -> '\t';
            case 'v' -> 0x0B;
            default -> letter;
        };
    }
}
