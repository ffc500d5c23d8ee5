package dev.slotless.source.read;

import dev.slotless.jdbc.Failure;
import dev.slotless.source.publish.Deliveries;
import dev.slotless.source.publish.Deliveries.Stored;
import dev.slotless.source.publish.Offset;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reports what is durably delivered and prunes the log, between two windows. */
final class Pruner {
    private static final Duration INTERVAL = Duration.ofSeconds(1);
    private static final int BATCH = 5_000;

    private final Ledger ledger;
    private final Deliveries deliveries;
    private final Continuity.Start start;
    private final long retentionMillis;
    private final Pace pace = new Pace();
    private long lastEnded = System.nanoTime();
    private long reportedWindow;
    private @Nullable Offset reportedOffset;

    Pruner(Ledger ledger, Deliveries deliveries, Continuity.Start start, long retentionMillis) {
        this.start = start;
        this.ledger = ledger;
        this.deliveries = deliveries;
        this.retentionMillis = retentionMillis;
    }

    /** Everything up to the end of {@code published} has been handed to the task. Returns whether more is to do. */
    boolean run(Window published) throws SQLException {
        if (!pace.due()) {
            return false;
        }
        // Up to a third of the time, so that pruning keeps up with long windows and never holds up short ones.
        long began = System.nanoTime();
        long budget = Math.min(began - lastEnded, INTERVAL.toNanos() * 20) / 2;
        boolean more = false;
        try {
            report(published);
            do {
                more = ledger.prune(retentionMillis, BATCH);
            } while (more && System.nanoTime() - began < budget);
        } catch (SQLException e) {
            if (Failure.of(e) != Failure.CONTENTION) {
                throw e;
            }
        }
        lastEnded = System.nanoTime();
        pace.rest(more ? Duration.ZERO : INTERVAL);
        return more;
    }

    /** When all is stored, so are the windows since, which held nothing for us: a quiet connector holds nobody back. */
    private void report(Window published) throws SQLException {
        Stored stored = deliveries.stored();
        Offset offset = stored.offset();
        boolean moved = !Objects.equals(offset, reportedOffset);
        if (stored.complete() && (moved || published.id() != reportedWindow)) {
            reportedWindow = published.id();
        } else if (moved && offset != null) {
            reportedWindow = ledger.previous(offset.position().window());
        } else {
            return;
        }
        ledger.delivered(reportedWindow, offset, start.offset().run(), start.latestRun());
        reportedOffset = offset;
    }
}
