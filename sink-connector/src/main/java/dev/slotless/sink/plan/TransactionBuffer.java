package dev.slotless.sink.plan;

import dev.slotless.record.ChangeRecord;
import dev.slotless.record.ChangeRecord.Sequence;
import dev.slotless.record.Mark;
import dev.slotless.record.Position;
import dev.slotless.sink.decode.Change;
import dev.slotless.sink.decode.Change.Origin;
import dev.slotless.sink.plan.CommitBuffer.Boundary;
import dev.slotless.sink.plan.CommitBuffer.Segment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** For {@code apply.mode=transactions}: gathers one partition's records, and cuts them where transactions end. */
final class TransactionBuffer implements CommitBuffer {
    private record Entry(Origin origin, @Nullable Change change, Boundary end, boolean loading) {}

    private final List<Entry> entries = new ArrayList<>();
    private @Nullable Sequence newest;
    private Boundary end = Boundary.TRANSACTION;
    private boolean loading = true;
    private int replays;

    /** A tombstone or a replay ends whatever the change before it ended. */
    @Override
    public void add(Origin origin, @Nullable Change change, boolean keepReplay) {
        if (change == null) {
            entries.add(new Entry(origin, null, end, loading));
            return;
        }
        Sequence sequence = sequence(change);
        if (isReplay(sequence)) {
            Boundary marked = markedEnd(change);
            replays += keepReplay ? 0 : 1;
            entries.add(
                    keepReplay
                            ? new Entry(origin, change, marked.compareTo(end) < 0 ? marked : end, loading)
                            : new Entry(origin, null, end, loading));
            return;
        }
        Boundary unmarked = newest == null || end == Boundary.WINDOW ? end : endBetween(newest, sequence, change);
        if (unmarked.compareTo(end) > 0 && !entries.isEmpty()) {
            Entry previous = entries.remove(entries.size() - 1);
            entries.add(new Entry(previous.origin(), previous.change(), unmarked, previous.loading()));
        }
        newest = sequence;
        end = markedEnd(change);
        loading = change.has(Mark.LOADING) && !change.has(Mark.LOADED);
        entries.add(new Entry(origin, change, end, loading));
    }

    /** All up to the last end of a window, or else of a transaction, or else what has come of an unfinished one. */
    @Override
    public Optional<Segment> take(boolean quiet) {
        for (Boundary wanted : List.of(Boundary.WINDOW, Boundary.TRANSACTION)) {
            for (int count = entries.size(); count > 0; count--) {
                if (entries.get(count - 1).end() == wanted) {
                    return takeFirst(count);
                }
            }
        }
        return quiet ? Optional.empty() : takeUnfinished();
    }

    /** The last change stays behind: it may be half of a key change, or turn out to end the transaction. */
    private Optional<Segment> takeUnfinished() {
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
                return takeFirst(change.beginsKeyChange() ? before : count);
            }
        }
        return Optional.empty();
    }

    @Override
    public boolean isEmpty() {
        return entries.isEmpty();
    }

    private Optional<Segment> takeFirst(int count) {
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
        Origin origin = last.origin();
        Segment segment = new Segment(
                changes, Map.of(origin.partition(), origin.offset() + 1), origin, last.end(), last.loading(), replays);
        taken.clear();
        replays = 0;
        return Optional.of(segment);
    }

    private boolean isReplay(Sequence sequence) {
        return newest != null
                && newest.stream().equals(sequence.stream())
                && !sequence.position().isAfter(newest.position());
    }

    /** A snapshot chunk that was cut short has no marked end, and neither has what a transform took the end from. */
    private Boundary endBetween(Sequence earlier, Sequence later, Change change) {
        Position position = earlier.position();
        if (!earlier.stream().equals(later.stream())) {
            if (end == Boundary.NONE && position.txid() != 0) {
                throw change.refused("It is of stream " + later.stream() + ", and a transaction of stream "
                        + earlier.stream() + " has not ended. Give each source connector a topic of its own, and pass"
                        + " the mixed records with apply.mode=rows");
            }
            return Boundary.WINDOW;
        }
        if (position.window() != later.position().window()) {
            return Boundary.WINDOW;
        }
        return position.sameTransaction(later.position()) ? Boundary.NONE : Boundary.TRANSACTION;
    }

    private static Boundary markedEnd(Change change) {
        if (change.has(Mark.WINDOW_END)) {
            return Boundary.WINDOW;
        }
        return change.has(Mark.TRANSACTION_END) ? Boundary.TRANSACTION : Boundary.NONE;
    }

    private static Sequence sequence(Change change) {
        ChangeRecord event = change.event();
        Sequence sequence = event.sequence();
        if (sequence == null) {
            throw change.refused("It lacks the marks by which a Slotless source tells where transactions end, and"
                    + " apply.mode=transactions needs them. Set apply.mode=rows for any other source");
        }
        if (change.record().originalTopic().endsWith("." + event.schema() + "." + event.table())) {
            throw change.refused("Its topic holds one table, and so only parts of transactions. Give the source"
                    + " topic.mode=single and read <topic.prefix>.changes, or set apply.mode=rows");
        }
        return sequence;
    }
}
