package dev.slotless.source.publish;

import dev.slotless.record.Mark;
import dev.slotless.record.Operation;
import dev.slotless.record.Position;
import dev.slotless.source.config.SourceConfig;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Takes changes in stream order, marks where transactions, windows and snapshots end, and keeps the offset. */
public final class Publisher {
    private final RecordWriter writer;
    private final Outlet outlet;
    private final Position resumed;

    private Progress progress;
    private Map<Integer, Long> generations;
    private boolean loading;
    private boolean anySnapshotRow;
    private @Nullable Draft held;

    public Publisher(SourceConfig config, String database, Offset resumed, Outlet outlet) {
        this.writer = new RecordWriter(config, database, resumed, outlet);
        this.outlet = outlet;
        this.resumed = resumed.position();
        progress = resumed.progress();
        generations = resumed.generations();
        anySnapshotRow = !progress.equals(Progress.NONE);
    }

    public Progress progress() {
        return progress;
    }

    /** Says whether snapshots are still owed. */
    public void loading(boolean owed) {
        loading = owed;
    }

    public void add(Change change) throws InterruptedException {
        if (held != null && !held.change.position().sameTransaction(change.position())) {
            held.marks.add(Mark.TRANSACTION_END);
        }
        release();
        // The offset that we resumed from already counts a truncate at its own position.
        if (change.operation() == Operation.TRUNCATE && change.position().isAfter(resumed)) {
            Map<Integer, Long> raised = new HashMap<>(generations);
            raised.put(change.layout().tableId(), nextGeneration(change));
            generations = Map.copyOf(raised);
        }
        held = new Draft(change, progress, generations);
        if (loading) {
            held.marks.add(Mark.LOADING);
        }
    }

    /** Window ids rise with the clock, so a replay arrives at the same generation and a fresh start at a higher one. */
    public long nextGeneration(Change truncate) {
        long previous = generations.getOrDefault(truncate.layout().tableId(), 0L);
        return Math.max(previous + 1, truncate.position().window());
    }

    /** Adds a snapshot's record, and where the snapshot stands after it. */
    public void addFromSnapshot(Change change, Progress after, boolean firstOfTable) throws InterruptedException {
        progress = after;
        add(change);
        if (held != null) {
            held.snapshot = !firstOfTable ? "true" : anySnapshotRow ? "first_in_data_collection" : "first";
            anySnapshotRow |= change.operation() == Operation.READ;
        }
    }

    /** The last record's offset says so too, or a restart would take the table up again. */
    public void snapshotDone(long requestId, boolean lastOne) {
        progress = new Progress(requestId, null);
        loading = !lastOne;
        if (held != null) {
            held.progress = progress;
            if (held.change.fromSnapshot()) {
                held.snapshot = lastOne ? "last" : "last_in_data_collection";
            }
            if (lastOne) {
                held.marks.add(Mark.LOADED);
            }
        }
    }

    /** Ends a window's events, or the chunk behind them. */
    public void endWindow() {
        if (held != null) {
            held.marks.add(Mark.TRANSACTION_END);
            held.marks.add(Mark.WINDOW_END);
        }
    }

    /** Hands everything to the task. Only after {@link #endWindow}, when nothing more can be learnt of the last change. */
    public void flush() throws InterruptedException {
        release();
        outlet.flush();
    }

    /** Before a stop at some event: lets out the transactions that precede it. */
    public void flushBefore(Position stop) throws InterruptedException {
        if (held != null && !held.change.position().sameTransaction(stop)) {
            held.marks.add(Mark.TRANSACTION_END);
        }
        flush();
    }

    private void release() throws InterruptedException {
        if (held != null) {
            writer.write(held);
            held = null;
        }
    }
}
