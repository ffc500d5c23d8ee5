package dev.slotless.record;

import java.util.Comparator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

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
    private static final Comparator<Position> ORDER = Comparator.comparingLong(Position::window)
            .thenComparingLong(Position::lastEvent)
            .thenComparingLong(Position::txid)
            .thenComparingLong(Position::event)
            .thenComparingInt(Position::part);

    private static final Pattern TEXT =
            Pattern.compile("\\[\"(\\d{1,18})\",\"(\\d{1,18})\",\"(\\d{1,18})\",\"(\\d{1,18})\",\"(\\d{1,9})\"]");

    /** Reads the form that {@link #toString} writes, or throws {@link IllegalArgumentException}. */
    public static Position parse(String text) {
        Matcher parts = TEXT.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException("A position is a JSON array of five numbers as strings, not " + text);
        }
        return new Position(
                Long.parseLong(parts.group(1)),
                Long.parseLong(parts.group(2)),
                Long.parseLong(parts.group(3)),
                Long.parseLong(parts.group(4)),
                Integer.parseInt(parts.group(5)));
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
        return ORDER.compare(this, other);
    }

    /** A JSON array of strings, as Debezium's {@code source.sequence} is. */
    @Override
    public String toString() {
        return "[\"" + window + "\",\"" + lastEvent + "\",\"" + txid + "\",\"" + event + "\",\"" + part + "\"]";
    }
}
