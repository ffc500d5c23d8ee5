package dev.slotless.source.catalog;

import dev.slotless.config.BadSettingException;
import dev.slotless.jdbc.TableName;
import dev.slotless.source.catalog.Drift.Response;
import dev.slotless.source.catalog.Subscriptions.State;
import dev.slotless.source.catalog.Subscriptions.Subscription;
import dev.slotless.source.config.Keys;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.config.SourceConfig.SnapshotMode;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The steps in a subscription's life. Each runs in a transaction of its own, so that new facts are never saved without
 * the snapshot that they call for.
 */
final class TableKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(TableKeeper.class);

    private final Capture capture;
    private final Subscriptions subscriptions;
    private final SnapshotQueue snapshots;
    private final Gaps gaps;
    private final SourceConfig config;
    private final boolean snapshotsAllowed;

    TableKeeper(Capture capture, Subscriptions subscriptions, SnapshotQueue snapshots, Gaps gaps, SourceConfig config) {
        this.gaps = gaps;
        this.capture = capture;
        this.subscriptions = subscriptions;
        this.snapshots = snapshots;
        this.config = config;
        this.snapshotsAllowed = config.snapshotMode() != SnapshotMode.NO_DATA;
    }

    State wantedState() {
        return config.snapshotMode() == SnapshotMode.INITIAL_ONLY ? State.SNAPSHOT_ONLY : State.STREAMING;
    }

    /** A table that was read before has missed deletes since, so its snapshot clears it first. */
    void subscribe(TableName table, boolean readBefore) throws SQLException {
        int tableId = install(table);
        if (snapshotsAllowed) {
            snapshots.add(tableId, table, readBefore, readBefore ? "it is read again after a gap" : "it is new");
        }
        LOG.info("Reading table {}", table);
    }

    void subscribeWithRows(TableName table, boolean clear, String reason) throws SQLException {
        snapshots.add(install(table), table, clear, reason);
        LOG.info("Reading table {}", table);
    }

    void unsubscribe(Subscription subscription) throws SQLException {
        subscriptions.lock(subscription.name());
        subscriptions.end(subscription.tableId());
        LOG.info("No longer reading table {}", subscription.name());
    }

    /** For a change to or from {@code snapshot.mode=initial_only}. */
    void switchMode(Subscription subscription) throws SQLException {
        if (wantedState() == State.STREAMING) {
            subscribe(subscription.name(), true);
        } else {
            install(subscription.name());
            removeUnusedTriggers(subscription);
        }
    }

    void removeUnusedTriggers(Subscription subscription) throws SQLException {
        subscriptions.lock(subscription.name());
        if (subscriptions.streamedByAny(subscription.tableId())) {
            return;
        }
        if (!capture.detachIfAllowed(subscription.tableId())) {
            LOG.warn(
                    "No connector reads {} any more, but this role may not drop its triggers. Have a DBA run:"
                            + " SELECT slotless.detach({})",
                    subscription.name(),
                    subscription.tableId());
        }
    }

    /** Carries out {@code slotless.resnapshot} or {@code slotless.accept}. */
    void applyRemedy(Subscription subscription, String remedy, String observed) throws SQLException {
        TableName table = subscription.name();
        Facts now = Facts.parse(observed);
        List<String> told = gaps.open(table);
        if (now.named() == 0) {
            subscriptions.start(subscription.tableId(), subscription.state(), observed);
            removeUnusedTriggers(subscription);
            gaps.close(table, "accept");
            return;
        }
        // Only clearing cures everything. Any other remedy covers just what the user has been told of.
        if (!remedy.equals("clear")) {
            Findings found = findings(subscription, now);
            if (found.stops() && !told.contains(found.cause())) {
                throw found.gap(table);
            }
            if (!found.stops()) {
                review(subscription, observed);
            }
        }
        if (remedy.equals("clear") || !told.isEmpty()) {
            install(table);
            gaps.close(table, remedy);
        }
        subscriptions.setRemedy(table, null);
        if (!remedy.equals("accept")) {
            snapshots.add(subscription.tableId(), table, remedy.equals("clear"), "it was asked for");
        }
    }

    /** Applies settings that may have changed. A table that lost its name is left for {@link #review} to report. */
    void redefine(Subscription subscription, Facts facts) throws SQLException {
        if (facts.named() != 0 && facts.named() == facts.relation()) {
            capture.define(subscription.name());
        }
    }

    /** Answers what has changed since the saved facts, and saves the new ones; or throws, and keeps the old. */
    void review(Subscription subscription, String observed) throws SQLException {
        int tableId = subscription.tableId();
        TableName table = subscription.name();
        Facts now = Facts.parse(observed);
        if (now.named() == 0) {
            reviewNameless(subscription, now, observed);
            return;
        }
        Findings found = findings(subscription, now);
        if (found.stops()) {
            throw found.gap(table);
        }
        if (found.needsWholeTable()) {
            snapshots.add(tableId, table, found.clears(), found.cause());
        } else {
            for (long leaf : found.attached()) {
                snapshots.addPartition(tableId, table, leaf);
            }
        }
        if (found.clears()) {
            subscriptions.start(tableId, subscription.state(), observed);
            gaps.close(table, "clear");
        } else {
            subscriptions.saveFacts(tableId, observed);
        }
    }

    /** The subscription stays, for the events that are still to be published. */
    private void reviewNameless(Subscription subscription, Facts now, String observed) throws SQLException {
        TableName table = subscription.name();
        if (Facts.parse(subscription.facts()).named() != 0) {
            if (now.relation() != 0 && !now.absorbed()) {
                throw new Gap(
                        table,
                        "it was renamed, moved to another schema or made a partition",
                        Remedies.forLostName(table));
            }
            LOG.warn("Table {} is gone. Its remaining events are still published.", table);
        }
        subscriptions.saveFacts(subscription.tableId(), observed);
        removeUnusedTriggers(subscription);
    }

    private Findings findings(Subscription subscription, Facts now) throws SQLException {
        Facts before = Facts.parse(subscription.facts());
        List<Drift> drifts = new ArrayList<>(Drift.between(before, now));
        List<Long> attached = new ArrayList<>();
        if (now.named() == before.relation()) {
            checkKey(subscription.name(), now);
            for (long leaf : now.files().keySet()) {
                int unlogged =
                        before.files().containsKey(leaf) ? 0 : subscriptions.unloggedRows(subscription.tableId(), leaf);
                if (unlogged < 0) {
                    drifts.add(new Drift(Response.CLEAR, "a new partition was truncated before it had its trigger"));
                } else if (unlogged > 0) {
                    attached.add(leaf);
                }
            }
        }
        return new Findings(drifts, attached, snapshotsAllowed);
    }

    private int install(TableName table) throws SQLException {
        subscriptions.lock(table);
        int tableId = capture.define(table);
        checkKey(table, Facts.parse(capture.observe(tableId, table)));
        if (wantedState() == State.STREAMING) {
            capture.attach(tableId);
        }
        subscriptions.startAsOfNow(tableId, wantedState(), capture.chosenKey(table));
        return tableId;
    }

    private void checkKey(TableName table, Facts facts) {
        for (String number : facts.key()) {
            Facts.Column column = facts.columns().get(number);
            if (column == null) {
                throw new BadSettingException(
                        Keys.KEY_COLUMNS, "It names a column that table " + table + " does not have. Correct it.");
            }
            if (column.hidden()) {
                throw new BadSettingException(
                        config.selection().excludeColumns() == null ? Keys.COLUMN_INCLUDE : Keys.COLUMN_EXCLUDE,
                        "It leaves out %s, a key column of %s. Capture the column, or choose another key with %s."
                                .formatted(column.name(), table, Keys.KEY_COLUMNS));
            }
        }
    }
}
