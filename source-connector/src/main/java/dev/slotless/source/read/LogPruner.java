package dev.slotless.source.read;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Ticker;
import dev.slotless.source.publish.AckTracker;
import dev.slotless.source.publish.SourceOffset;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Between two windows, saves how far Connect has stored the offset, and prunes what no task needs any more. */
final class LogPruner {
    private static final Duration INTERVAL = Duration.ofSeconds(1);
    private static final int BATCH = 5_000;

    private final WindowStore windows;
    private final ReaderStore readers;
    private final AckTracker acks;
    private final long retentionMillis;
    private final Ticker ticker;
    private final IntervalTimer timer;
    private long lastEnded;
    private long savedWindow;
    private @Nullable SourceOffset savedOffset;

    LogPruner(WindowStore windows, ReaderStore readers, AckTracker acks, long retentionMillis, Ticker ticker) {
        this.windows = windows;
        this.readers = readers;
        this.acks = acks;
        this.retentionMillis = retentionMillis;
        this.ticker = ticker;
        timer = new IntervalTimer(ticker);
        lastEnded = ticker.nanos();
    }

    /** All records up to the end of {@code published} must be in the queue. Returns whether more is left to prune. */
    boolean pruneIfDue(Window published) throws SQLException {
        if (!timer.isDue()) {
            return false;
        }
        // Prune for up to half as long as the work since the last call took. That keeps up with long windows, and does
        // not delay short ones.
        long began = ticker.nanos();
        long budget = Math.min(began - lastEnded, INTERVAL.toNanos() * 20) / 2;
        boolean more = false;
        try {
            saveDelivered(published);
            do {
                more = windows.prune(retentionMillis, BATCH);
            } while (more && ticker.nanos() - began < budget);
        } catch (SQLException e) {
            if (Failure.of(e) != Failure.CONTENTION) {
                throw e;
            }
        }
        lastEnded = ticker.nanos();
        timer.restart(more ? Duration.ZERO : INTERVAL);
        return more;
    }

    /**
     * Once Connect has stored the offset of the task's last record, later empty windows count as delivered. An idle
     * connector therefore does not block pruning.
     */
    private void saveDelivered(Window published) throws SQLException {
        AckTracker.Stored stored = acks.stored();
        SourceOffset offset = stored.offset();
        boolean moved = !Objects.equals(offset, savedOffset);
        if (stored.complete() && (moved || published.id() != savedWindow)) {
            savedWindow = published.id();
        } else if (moved && offset != null) {
            savedWindow = windows.previous(offset.position().window());
        } else {
            return;
        }
        readers.saveDelivered(savedWindow, offset);
        savedOffset = offset;
    }
}
