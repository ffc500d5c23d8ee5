package dev.slotless.it.fault;

import java.util.HashMap;
import java.util.Map;

/**
 * Has one pipeline's tables snapshotted, one at a time. The next is asked for only when the destination holds all of the
 * last, and all that was written meanwhile, so that no snapshot heals what the one before it lost.
 */
final class Reloads {
    private enum Stage {
        ARRIVING,
        CATCHING_UP,
        DONE
    }

    private final FaultPipeline pipeline;
    private final Link source;
    private final History history;
    private Stage stage = Stage.ARRIVING;

    // At first, the last table of the initial snapshot.
    private WorkloadTable table = WorkloadTable.RELOADED_ITEMS;
    private String requestedAt = "-infinity";
    private long rowsBefore;
    private Map<Long, RowVersion> due;
    private int completed;

    Reloads(FaultPipeline pipeline, Link source, History history) {
        this.pipeline = pipeline;
        this.source = source;
        this.history = history;
        due = history.latest(table);
    }

    /** Does nothing, and returns false, until the last one is done. */
    boolean request(WorkloadTable next, boolean clear) {
        if (!isDone()) {
            return false;
        }
        table = next;
        due = history.latest(table);
        requestedAt = pipeline.replica().now();
        rowsBefore = untouched();
        source.list("SELECT slotless.resnapshot(?, ?, ?)", row -> true, table.toString(), clear, pipeline.source());
        stage = Stage.ARRIVING;
        return true;
    }

    /** Whether more of the table has been written anew than the writers alone would have. */
    boolean hasBegun() {
        return untouched() < rowsBefore * 0.9;
    }

    /** Whether a snapshot has been asked for and is not yet whole in the destination. */
    boolean isOwed() {
        advance();
        return stage == Stage.ARRIVING;
    }

    boolean isDone() {
        advance();
        return stage == Stage.DONE;
    }

    int completed() {
        return completed;
    }

    private void advance() {
        if (stage == Stage.ARRIVING && untouched() == 0 && holdsWhatIsDue()) {
            stage = Stage.CATCHING_UP;
            due = history.latest(table);
        }
        if (stage == Stage.CATCHING_UP && holdsWhatIsDue()) {
            stage = Stage.DONE;
            completed++;
        }
    }

    private long untouched() {
        return pipeline.replica().rowsUntouchedSince(table, requestedAt);
    }

    private boolean holdsWhatIsDue() {
        Map<Long, Integer> versions = new HashMap<>();
        pipeline.replica().rows(table).forEach(row -> versions.put(row.id(), row.version()));
        return due.values().stream()
                .allMatch(change -> versions.containsKey(change.id())
                        ? versions.get(change.id()) >= change.version()
                        : history.latest(table, change.id()).isDelete());
    }
}
