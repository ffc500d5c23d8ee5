package dev.slotless.source.read;

import org.jspecify.annotations.Nullable;

/** Reads a row as PostgreSQL's {@code record_out} writes it: {@code (1,"a ""b""",)}. */
final class RecordText {
    private final String text;
    private int at;

    private RecordText(String text) {
        this.text = text;
    }

    /** Throws {@link IllegalArgumentException}, which quotes no value, unless the row has exactly that many fields. */
    static @Nullable String[] parse(String text, int fields) {
        RecordText in = new RecordText(text);
        @Nullable String[] values = new String[fields];
        in.expect('(');
        for (int i = 0; i < fields; i++) {
            if (i > 0) {
                in.expect(',');
            }
            values[i] = in.peek() == '"' ? in.quoted() : in.plain();
        }
        in.expect(')');
        require(in.at == text.length());
        return values;
    }

    /** An empty field without quotes is NULL. */
    private @Nullable String plain() {
        int start = at;
        while (peek() != ',' && peek() != ')') {
            at++;
        }
        return at == start ? null : text.substring(start, at);
    }

    /** Quotes and backslashes within it are doubled. */
    private String quoted() {
        StringBuilder value = new StringBuilder();
        int start = ++at;
        while (true) {
            char next = peek();
            at++;
            if (next == '"' && peek() != '"') {
                return value.isEmpty()
                        ? text.substring(start, at - 1)
                        : value.append(text, start, at - 1).toString();
            }
            if (next == '"' || next == '\\') {
                value.append(text, start, at);
                expect(next);
                start = at;
            }
        }
    }

    private char peek() {
        require(at < text.length());
        return text.charAt(at);
    }

    private void expect(char expected) {
        require(peek() == expected);
        at++;
    }

    private static void require(boolean wellFormed) {
        if (!wellFormed) {
            throw new IllegalArgumentException("Not the text of a row with these columns");
        }
    }
}
