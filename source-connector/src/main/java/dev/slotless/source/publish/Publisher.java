package dev.slotless.source.publish;

import dev.slotless.record.Mark;
import dev.slotless.record.Operation;
import dev.slotless.record.Position;
import dev.slotless.source.catalog.SnapshotQueue.Request;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.monitor.SourceMeters;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Takes changes in stream order, marks where transactions, windows and snapshots end, and keeps the offset. */
public final class Publisher {
    private final RecordWriter writer;
    private final Heartbeats heartbeats;
    private final Outlet outlet;
    private final SourceMeters meters;
    private final boolean transactional;

    /** Its position stays the one that was resumed from, while the rest follows the changes. */
    private Offset state;

    private boolean loading;
    private OwedRows owedRows = new OwedRows(List.of());
    private boolean anySnapshotRow;
    private @Nullable Draft held;

    public Publisher(
            SourceConfig config,
            Map<String, String> partition,
            String database,
            @Nullable String seam,
            Offset resumed,
            Outlet outlet,
            SourceMeters meters) {
        this.meters = meters;
        Sender sender = new Sender(partition, resumed, outlet);
        this.writer = new RecordWriter(config, new SourceBlock(config.topicPrefix(), database, seam), sender);
        this.heartbeats = new Heartbeats(config, sender);
        this.outlet = outlet;
        transactional = config.exactlyOnce();
        state = resumed;
        anySnapshotRow = !resumed.progress().equals(Progress.NONE);
    }

    public Progress progress() {
        return state.progress();
    }

    /** Null until the table's first truncate record. */
    public @Nullable Long generation(int tableId) {
        return state.generations().get(tableId);
    }

    /** Goes on under the generations with which other lanes have handed tables over. */
    public void inherit(Map<Integer, Long> generations) {
        state = state.withGenerations(generations);
    }

    /** Says which snapshots are still owed. */
    public void loading(List<Request> owed) {
        loading = !owed.isEmpty();
        owedRows = new OwedRows(owed);
    }

    public void add(Change change) throws InterruptedException {
        if (held != null && !held.change.position().sameTransaction(change.position())) {
            held.marks.add(Mark.TRANSACTION_END);
        }
        release();
        Offset before = state;
        if (change.operation() == Operation.TRUNCATE) {
            state = state.withGenerations(Map.of(change.layout().tableId(), generationAfter(change)));
        }
        meters.captured(change.operation());
        held = new Draft(change, before, state);
        if (transactional) {
            held.marks.add(Mark.TRANSACTIONAL);
        }
        if (loading) {
            held.marks.add(Mark.LOADING);
            if (change.omitsValues() && owedRows.include(change, state.progress())) {
                held.marks.add(Mark.ROW_OWED);
            }
        }
    }

    /** Window ids rise with the clock, so a replay arrives at the same generation and a fresh start at a higher one. */
    public long generationAfter(Change truncate) {
        long previous = state.generations().getOrDefault(truncate.layout().tableId(), 0L);
        boolean counted = !truncate.position().isAfter(state.position());
        return counted ? previous : Math.max(previous + 1, truncate.position().window());
    }

    /** Adds a snapshot's record, and where the snapshot stands after it. */
    public void addFromSnapshot(Change change, Progress after, boolean firstOfTable) throws InterruptedException {
        state = state.with(after);
        add(change);
        if (held != null) {
            held.snapshot = !firstOfTable ? "true" : anySnapshotRow ? "first_in_data_collection" : "first";
            anySnapshotRow |= change.operation() == Operation.READ;
        }
    }

    /** The last record's offset says so too, or a restart would take the table up again. */
    public void snapshotDone(long requestId, boolean lastOne) {
        state = state.with(new Progress(requestId, null));
        loading = !lastOne;
        if (held != null) {
            held.after = state;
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

    /** Only after {@link #flush}. {@code behind} is a position past all that has been published. */
    public void heartbeat(Position behind) throws InterruptedException {
        heartbeats.send(state.at(behind));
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
