package dev.slotless.source.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.slotless.source.catalog.Row;
import org.jspecify.annotations.Nullable;

/** Reads a line of COPY's text format, as the server writes it. */
final class CopyText {
    private CopyText() {}

    /** Unescapes in place, so the line is spent afterwards. */
    static Row parse(byte[] line, int columns) {
        @Nullable String[] texts = new String[columns];
        int in = 0;
        for (int column = 0; column < columns; column++, in++) {
            if (line[in] == '\\' && line[in + 1] == 'N') {
                in += 2;
                continue;
            }
            int start = in;
            int out = in;
            for (; line[in] != '\t' && line[in] != '\n'; in++) {
                line[out++] = line[in] == '\\' ? unescape(line[++in]) : line[in];
            }
            texts[column] = new String(line, start, out - start, UTF_8);
        }
        return new Row(texts);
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
