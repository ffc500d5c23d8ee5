package dev.slotless.sink.transaction;

import dev.slotless.record.ChangeRecord;
import dev.slotless.record.ChangeRecord.Sequence;
import dev.slotless.record.Mark;
import dev.slotless.record.Position;
import dev.slotless.sink.change.Change;
import dev.slotless.sink.transaction.Piece.End;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Gathers one partition's records, and cuts them where transactions end. It does no I/O. */
public final class Cutter {
    private record Entry(SinkRecord record, @Nullable Change change, End end, boolean loading) {}

    private final List<Entry> entries = new ArrayList<>();
    private @Nullable Sequence newest;
    private End end = End.TRANSACTION;
    private int replays;
    private boolean loading = true;

    /**
     * The change is null for a tombstone. It stands where the change before it stood, and so does a replay.
     *
     * @param keepReplay whether a replay is left for the checkpoint to judge, because its original may never have come
     */
    public void add(SinkRecord record, @Nullable Change change, boolean keepReplay) {
        Sequence sequence = change == null ? null : sequence(change);
        if (keepReplay && change != null && sequence != null && isReplay(sequence)) {
            End marked = markedEnd(change.event());
            entries.add(new Entry(record, change, marked.compareTo(end) < 0 ? marked : end, loading));
            return;
        }
        if (change == null || sequence == null || isReplay(sequence)) {
            replays += change == null ? 0 : 1;
            entries.add(new Entry(record, null, end, loading));
            return;
        }
        End unmarked = newest == null || end == End.WINDOW ? end : endBetween(newest, sequence, change);
        if (unmarked.compareTo(end) > 0 && !entries.isEmpty()) {
            Entry previous = entries.remove(entries.size() - 1);
            entries.add(new Entry(previous.record(), previous.change(), unmarked, previous.loading()));
        }
        ChangeRecord event = change.event();
        newest = sequence;
        end = markedEnd(event);
        loading = event.marks().contains(Mark.LOADING) && !event.marks().contains(Mark.LOADED);
        entries.add(new Entry(record, change, end, loading));
    }

    /** All up to the last end of a window, or else of a transaction. */
    public Optional<Piece> takeWhole() {
        for (End wanted : List.of(End.WINDOW, End.TRANSACTION)) {
            for (int count = entries.size(); count > 0; count--) {
                if (entries.get(count - 1).end() == wanted) {
                    return take(count);
                }
            }
        }
        return Optional.empty();
    }

    /**
     * What has come of an unfinished transaction. Its last change stays behind: that may be half of a key change, or
     * turn out to be the end.
     */
    public Optional<Piece> takePart() {
        int count = entries.size() - 1;
        while (count > 0 && entries.get(count).change() == null) {
            // Only the last of the records without a change matters, and a replay can bring any number of them.
            if (entries.get(count - 1).change() == null) {
                entries.remove(count - 1);
            }
            count--;
        }
        for (int before = count - 1; before >= 0; before--) {
            Change change = entries.get(before).change();
            if (change != null) {
                return take(Steps.beginsKeyChange(change) ? before : count);
            }
        }
        return Optional.empty();
    }

    /** How many replays it has dropped since it was last asked. */
    public int takeReplays() {
        int taken = replays;
        replays = 0;
        return taken;
    }

    public boolean isEmpty() {
        return entries.isEmpty();
    }

    private Optional<Piece> take(int count) {
        if (count == 0) {
            return Optional.empty();
        }
        List<Entry> taken = entries.subList(0, count);
        List<Change> changes = new ArrayList<>(count);
        for (Entry entry : taken) {
            if (entry.change() != null) {
                changes.add(entry.change());
            }
        }
        Entry last = taken.get(count - 1);
        taken.clear();
        return Optional.of(new Piece(changes, last.record(), last.end(), last.loading()));
    }

    private boolean isReplay(Sequence sequence) {
        return newest != null
                && newest.stream().equals(sequence.stream())
                && !sequence.position().isAfter(newest.position());
    }

    /** A snapshot chunk that was cut short has no marked end, and neither has what a transform took the end from. */
    private End endBetween(Sequence earlier, Sequence later, Change change) {
        Position position = earlier.position();
        if (!earlier.stream().equals(later.stream())) {
            if (end == End.NOTHING && position.txid() != 0) {
                throw change.refused("It is of stream " + later.stream() + ", and a transaction of stream "
                        + earlier.stream() + " has not ended. Give each source connector a topic of its own, and pass"
                        + " the mixed records with apply.mode=rows");
            }
            return End.WINDOW;
        }
        if (position.window() != later.position().window()) {
            return End.WINDOW;
        }
        return position.sameTransaction(later.position()) ? End.NOTHING : End.TRANSACTION;
    }

    private static End markedEnd(ChangeRecord event) {
        if (event.marks().contains(Mark.WINDOW_END)) {
            return End.WINDOW;
        }
        return event.marks().contains(Mark.TRANSACTION_END) ? End.TRANSACTION : End.NOTHING;
    }

    private static Sequence sequence(Change change) {
        ChangeRecord event = change.event();
        Sequence sequence = event.sequence();
        if (sequence == null) {
            throw change.refused("It lacks the marks by which a Slotless source tells where transactions end, and"
                    + " apply.mode=transactions needs them. Set apply.mode=rows for any other source");
        }
        if (change.origin().originalTopic().endsWith("." + event.schema() + "." + event.table())) {
            throw change.refused("Its topic holds one table, and so only parts of transactions. Give the source"
                    + " topic.mode=single and read <topic.prefix>.changes, or set apply.mode=rows");
        }
        return sequence;
    }
}
