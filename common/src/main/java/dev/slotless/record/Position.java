package dev.slotless.record;

/**
 * A record's place in its stream. A replay gives a change the same position again.
 *
 * @param window the id of the window that holds the change
 * @param lastEvent the transaction's last event id, which orders transactions within a window; a snapshot chunk stands
 *     behind the window's last transaction
 * @param txid breaks ties between transactions; 0 in a snapshot chunk
 * @param event the change's own event id, or the row's number in a snapshot chunk
 * @param part counts the records that one change becomes
 */
public record Position(long window, long lastEvent, long txid, long event, int part) implements Comparable<Position> {
    private static final String BETWEEN = "\",\"";

    /** Reads the form that {@link #toString} writes, or throws {@link IllegalArgumentException}. */
    public static Position parse(String text) {
        Reader in = new Reader(text);
        return new Position(
                in.number("[\"", 18), in.number(BETWEEN, 18), in.number(BETWEEN, 18), in.number(BETWEEN, 18), (int)
                        in.lastNumber(9));
    }

    /** Every record has a position, and a regular expression would take several times as long. */
    private static final class Reader {
        private final String text;
        private int at;

        Reader(String text) {
            this.text = text;
        }

        long number(String lead, int mostDigits) {
            require(text.startsWith(lead, at));
            int start = at + lead.length();
            long number = 0;
            for (at = start; at < text.length() && text.charAt(at) >= '0' && text.charAt(at) <= '9'; at++) {
                number = 10 * number + text.charAt(at) - '0';
            }
            require(at > start && at - start <= mostDigits);
            return number;
        }

        long lastNumber(int mostDigits) {
            long number = number(BETWEEN, mostDigits);
            require(at == text.length() - 2 && text.endsWith("\"]"));
            return number;
        }

        private void require(boolean wellFormed) {
            if (!wellFormed) {
                throw new IllegalArgumentException(
                        "A position is a JSON array of five numbers as strings, not " + text);
            }
        }
    }

    public Position withPart(int newPart) {
        return new Position(window, lastEvent, txid, event, newPart);
    }

    public boolean sameTransaction(Position other) {
        return window == other.window && lastEvent == other.lastEvent && txid == other.txid;
    }

    public boolean isAfter(Position other) {
        return compareTo(other) > 0;
    }

    @Override
    public int compareTo(Position other) {
        int order = Long.compare(window, other.window);
        order = order != 0 ? order : Long.compare(lastEvent, other.lastEvent);
        order = order != 0 ? order : Long.compare(txid, other.txid);
        order = order != 0 ? order : Long.compare(event, other.event);
        return order != 0 ? order : Integer.compare(part, other.part);
    }

    /** A JSON array of strings, as Debezium's {@code source.sequence} is. */
    @Override
    public String toString() {
        return "[\"" + window + "\",\"" + lastEvent + "\",\"" + txid + "\",\"" + event + "\",\"" + part + "\"]";
    }
}
