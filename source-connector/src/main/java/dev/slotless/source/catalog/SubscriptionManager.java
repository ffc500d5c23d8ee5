package dev.slotless.source.catalog;

import dev.slotless.config.BadSettingException;
import dev.slotless.jdbc.TableName;
import dev.slotless.source.catalog.SubscriptionStore.State;
import dev.slotless.source.catalog.SubscriptionStore.Subscription;
import dev.slotless.source.catalog.UnloggedChange.Action;
import dev.slotless.source.config.Keys;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.config.SourceConfig.SnapshotMode;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts, reviews and ends a task's subscriptions to tables. Each step runs in one transaction, so that a table's new
 * catalog state is never saved without the snapshot that it needs.
 */
final class SubscriptionManager {
    private static final Logger LOG = LoggerFactory.getLogger(SubscriptionManager.class);

    private final CaptureFunctions capture;
    private final SubscriptionStore subscriptions;
    private final SnapshotQueue snapshots;
    private final CaptureGapStore gaps;
    private final SourceConfig config;
    private final boolean snapshotsAllowed;

    SubscriptionManager(
            CaptureFunctions capture,
            SubscriptionStore subscriptions,
            SnapshotQueue snapshots,
            CaptureGapStore gaps,
            SourceConfig config) {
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

    /** If the table was captured before, its deletes since then are missing, so its snapshot starts with a truncate. */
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
        TableCatalogState now = TableCatalogState.parse(observed);
        List<String> reportedCauses = gaps.open(table);
        if (now.relationWithName() == 0) {
            subscriptions.start(subscription.tableId(), subscription.state(), observed);
            removeUnusedTriggers(subscription);
            gaps.close(table, "accept");
            return;
        }
        // Clearing repairs any gap. The other remedies cover only the gaps that were reported to the user.
        if (!remedy.equals("clear")) {
            TableReview found = compare(subscription, now);
            if (found.stopsTask() && !reportedCauses.contains(found.cause())) {
                throw found.gap(table);
            }
            if (!found.stopsTask()) {
                review(subscription, observed);
            }
        }
        if (remedy.equals("clear") || !reportedCauses.isEmpty()) {
            install(table);
            gaps.close(table, remedy);
        }
        subscriptions.setRemedy(table, null);
        if (!remedy.equals("accept")) {
            snapshots.add(subscription.tableId(), table, remedy.equals("clear"), "it was asked for");
        }
    }

    /** Applies changed settings. If the table was renamed or dropped, {@link #review} reports that instead. */
    void redefine(Subscription subscription, TableCatalogState catalogState) throws SQLException {
        if (catalogState.relationWithName() != 0 && catalogState.relationWithName() == catalogState.relation()) {
            capture.define(subscription.name());
        }
    }

    /** Queues the snapshots that catalog changes call for, and saves the new state. Throws at a gap. */
    void review(Subscription subscription, String observed) throws SQLException {
        int tableId = subscription.tableId();
        TableName table = subscription.name();
        TableCatalogState now = TableCatalogState.parse(observed);
        if (now.relationWithName() == 0) {
            reviewMissingTable(subscription, now, observed);
            return;
        }
        TableReview found = compare(subscription, now);
        if (found.stopsTask()) {
            throw found.gap(table);
        }
        if (found.needsWholeTable()) {
            snapshots.add(tableId, table, found.needsTruncate(), found.cause());
        } else {
            for (long leaf : found.attached()) {
                snapshots.addPartition(tableId, table, leaf);
            }
        }
        if (found.needsTruncate()) {
            subscriptions.start(tableId, subscription.state(), observed);
            gaps.close(table, "clear");
        } else {
            subscriptions.saveCatalogState(tableId, observed);
        }
    }

    /** No table has the captured name any more. The subscription stays, since events may be left to publish. */
    private void reviewMissingTable(Subscription subscription, TableCatalogState now, String observed)
            throws SQLException {
        TableName table = subscription.name();
        if (TableCatalogState.parse(subscription.catalogState()).relationWithName() != 0) {
            if (now.relation() != 0 && !now.partitionOfCaptured()) {
                throw new CaptureGapException(
                        table,
                        "it was renamed, moved to another schema or made a partition",
                        Remedies.forLostName(table));
            }
            LOG.warn("Table {} is gone. Its remaining events are still published.", table);
        }
        subscriptions.saveCatalogState(subscription.tableId(), observed);
        removeUnusedTriggers(subscription);
    }

    private TableReview compare(Subscription subscription, TableCatalogState now) throws SQLException {
        TableCatalogState before = TableCatalogState.parse(subscription.catalogState());
        List<UnloggedChange> changes = new ArrayList<>(UnloggedChange.between(before, now));
        List<Long> attached = new ArrayList<>();
        if (now.relationWithName() == before.relation()) {
            checkKey(subscription.name(), now);
            for (long leaf : now.files().keySet()) {
                int unlogged =
                        before.files().containsKey(leaf) ? 0 : subscriptions.unloggedRows(subscription.tableId(), leaf);
                if (unlogged < 0) {
                    changes.add(new UnloggedChange(
                            Action.CLEAR, "a new partition was truncated before it had its trigger"));
                } else if (unlogged > 0) {
                    attached.add(leaf);
                }
            }
        }
        return new TableReview(changes, attached, snapshotsAllowed);
    }

    private int install(TableName table) throws SQLException {
        subscriptions.lock(table);
        int tableId = capture.define(table);
        checkKey(table, TableCatalogState.parse(capture.observe(tableId, table)));
        if (wantedState() == State.STREAMING) {
            capture.attach(tableId);
        }
        subscriptions.startWithCurrentState(tableId, wantedState(), capture.configuredKey(table));
        return tableId;
    }

    private void checkKey(TableName table, TableCatalogState catalogState) {
        for (String number : catalogState.key()) {
            TableCatalogState.Column column = catalogState.columns().get(number);
            if (column == null) {
                throw new BadSettingException(
                        Keys.KEY_COLUMNS, "It names a column that table " + table + " does not have. Correct it.");
            }
            if (column.excluded()) {
                throw new BadSettingException(
                        config.selection().excludeColumns() == null ? Keys.COLUMN_INCLUDE : Keys.COLUMN_EXCLUDE,
                        "It leaves out %s, a key column of %s. Capture the column, or choose another key with %s."
                                .formatted(column.name(), table, Keys.KEY_COLUMNS));
            }
        }
    }
}
