package dev.slotless.value;

/** Reads text from left to right, and throws a runtime exception where it is not what the caller expects. */
final class TextScanner {
    private final String text;
    private int position;

    TextScanner(String text) {
        this.text = text;
    }

    boolean atEnd() {
        return position == text.length();
    }

    boolean at(char next) {
        return !atEnd() && text.charAt(position) == next;
    }

    boolean skip(char next) {
        boolean found = at(next);
        if (found) {
            position++;
        }
        return found;
    }

    boolean skip(String next) {
        boolean found = text.startsWith(next, position);
        if (found) {
            position += next.length();
        }
        return found;
    }

    void expect(char next) {
        require(skip(next));
    }

    void expect(String next) {
        require(skip(next));
    }

    void expectEnd() {
        require(atEnd());
    }

    /** Reads an optional sign, as 1 or -1. */
    int sign() {
        return skip('+') || !skip('-') ? 1 : -1;
    }

    /** Reads one or more digits. */
    long number() {
        require(atDigit());
        long number = 0;
        while (atDigit()) {
            number = Math.addExact(Math.multiplyExact(number, 10), text.charAt(position++) - '0');
        }
        return number;
    }

    long numberBelow(long limit) {
        long number = number();
        require(number < limit);
        return number;
    }

    /** Reads an optional point and up to six digits, as millionths. */
    int fraction() {
        int millionths = 0;
        if (skip('.')) {
            for (int unit = 100_000; unit > 0 && atDigit(); unit /= 10) {
                millionths += unit * (text.charAt(position++) - '0');
            }
        }
        return millionths;
    }

    /** Reads a string in double quotes, in which a backslash protects the next character. */
    String quoted() {
        expect('"');
        StringBuilder content = new StringBuilder();
        while (!skip('"')) {
            skip('\\');
            content.append(text.charAt(position++));
        }
        return content.toString();
    }

    /** Reads up to either character, or to the end. */
    String until(char stop, char otherStop) {
        int start = position;
        while (!atEnd() && !at(stop) && !at(otherStop)) {
            position++;
        }
        return text.substring(start, position);
    }

    private boolean atDigit() {
        return !atEnd() && text.charAt(position) >= '0' && text.charAt(position) <= '9';
    }

    private void require(boolean condition) {
        if (!condition) {
            throw new IllegalArgumentException("unexpected text at position " + position);
        }
    }
}
