package dev.slotless.source.read;

import dev.slotless.jdbc.Sql;
import dev.slotless.source.catalog.Gaps;
import dev.slotless.source.config.Lane;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.config.SourceConfig.SnapshotMode;
import dev.slotless.source.publish.Offset;
import dev.slotless.source.publish.Progress;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds where a lane goes on, on every connect, and stops it unless the database can go on from there. */
final class Continuity {
    private static final Logger LOG = LoggerFactory.getLogger(Continuity.class);

    /**
     * Where to go on.
     *
     * @param fresh whether the task has just found that nothing is known to have been published
     * @param latestRun the latest start of a task that this one has taken account of
     */
    record Start(Registration registration, Offset offset, Window window, boolean fresh, long latestRun) {}

    private final SourceConfig config;
    private final Lane lane;

    /** What this task goes on from until it has published anything. */
    private @Nullable Offset stored;

    private long run;
    private long latestRun;
    private boolean begun;

    /** The last offset when a rival was noticed, and where the snapshots go back to until there is a newer one. */
    private @Nullable Offset overtaken;

    private Progress rivalsProgress = Progress.NONE;

    Continuity(SourceConfig config, Lane lane, @Nullable Offset stored) {
        this.lane = lane;
        this.config = config;
        this.stored = stored;
    }

    Lane lane() {
        return lane;
    }

    /** Says that a fresh start has queued its snapshots, which the next connection need not do again. */
    void begun() {
        begun = true;
    }

    Start resume(Connection connection, @Nullable Offset published) throws SQLException {
        Registration reader = Registration.of(connection, config.connectorName(), lane);
        if (run == 0) {
            stored = trusted(reader, stored);
        }
        Offset last = afterRival(reader, published == null ? stored : published);
        Ledger ledger = new Ledger(connection, reader.readerId());
        boolean fresh = last == null || givenUp(reader, last);
        Offset offset = skipDelivered(reader, ledger, fresh || last == null ? ledger.beginning(reader) : last);

        Optional<String> broken = whyBroken(reader, ledger, offset);
        if (broken.isEmpty() && !reader.startOver()) {
            if (run == 0) {
                run = ledger.beginRun(offset, fresh);
            }
            latestRun = Math.max(latestRun, run);
            Window window = ledger.find(offset.position().window()).orElseThrow();
            return new Start(reader, offset.inRun(run), window, fresh && !begun, latestRun);
        }
        if (run != 0 && reader.run() > run) {
            throw new ConnectException(
                    "A later task of this connector has taken over. Restart this one if it is current.");
        }
        Gaps gaps = new Gaps(connection, config.connectorName());
        if (broken.isPresent()) {
            gaps.record(null, broken.get());
            if (!reader.startOver() && config.snapshotMode() != SnapshotMode.WHEN_NEEDED) {
                throw stop(broken.get());
            }
        }
        LOG.warn("Starting over, with every table emptied and published again: {}", broken.orElse("it was asked for"));
        if (!reader.startOver()) {
            Sql.execute(connection, "SELECT slotless.start_over(?)", config.connectorName());
        }
        ledger.rebase(offset);
        gaps.close(null, "start over");
        return resume(connection, published);
    }

    /** Whether an offset is from before the connector started over, when the other lanes take lane 0's stream. */
    private boolean givenUp(Registration reader, Offset offset) {
        return offset.position().window() < reader.originWindow()
                && (lane.number() > 0 || offset.stream().equals(reader.stream()));
    }

    /**
     * A task that was evicted can still store an offset. The snapshot rows that it counts came behind its successor's
     * records, so the sink took them for a replay; and its window may be long gone.
     */
    private static @Nullable Offset trusted(Registration reader, @Nullable Offset offset) {
        if (offset == null || offset.run() >= reader.run() || !offset.stream().equals(reader.stream())) {
            return offset;
        }
        Offset latest = reader.runOffset() == null ? null : Offset.parse(reader.runOffset());
        boolean harmless = latest != null
                && latest.progress().equals(offset.progress())
                && (latest.run() == offset.run() || offset.position().window() > reader.firstWindow());
        if (harmless || latest == null) {
            return harmless ? offset : null;
        }
        // A run that published nothing has reported its deliveries under the stored position.
        return offset.position().toString().equals(reader.deliveredPosition()) ? latest.at(offset.position()) : latest;
    }

    /**
     * A task that was replaced for a while can turn out to be the live one. The snapshot rows that it sent late were
     * taken for a replay too, so it reads them again from where its rival began.
     */
    private @Nullable Offset afterRival(Registration reader, @Nullable Offset last) {
        if (run != 0 && reader.run() > latestRun) {
            latestRun = reader.run();
            overtaken = last;
            rivalsProgress = reader.runOffset() == null
                    ? Progress.NONE
                    : Offset.parse(reader.runOffset()).progress();
        }
        return last != null
                        && last.equals(overtaken)
                        && rivalsProgress.done() <= last.progress().done()
                ? last.with(rivalsProgress)
                : last;
    }

    /** Windows that held nothing for this connector do not move its offset, and may be pruned by now. */
    private static Offset skipDelivered(Registration reader, Ledger ledger, Offset offset) throws SQLException {
        boolean delivered = offset.position().toString().equals(reader.deliveredPosition())
                && offset.position().window() <= reader.deliveredWindow();
        return delivered
                ? ledger.find(reader.deliveredWindow())
                        .map(window -> offset.at(window.behind()))
                        .orElse(offset)
                : offset;
    }

    private static Optional<String> whyBroken(Registration reader, Ledger ledger, Offset offset) throws SQLException {
        long id = offset.position().window();
        Optional<Window> window = ledger.find(id);
        if (!offset.stream().equals(reader.stream())) {
            return Optional.of(
                    "the connector was released, the slotless schema was dropped, or this is another database");
        }
        if (window.isPresent() && !ledger.isOriginal(id)) {
            return Optional.of("the database was restored from a dump");
        }
        if (id < reader.firstWindow()
                || (id == reader.firstWindow() && window.orElseThrow().behind().isAfter(offset.position()))) {
            return Optional.of("the events behind its offset have been pruned");
        }
        return window.isPresent()
                ? Optional.empty()
                : Optional.of("the database has lost changes that were published, by a failover or a restored backup");
    }

    private ConnectException stop(String cause) {
        return new ConnectException("The connector cannot go on from its offset: " + cause + ". To empty every table"
                + " downstream and publish it again, run SELECT slotless.start_over("
                + Sql.literal(config.connectorName()) + "); in the source database. Then restart the failed tasks.");
    }
}
