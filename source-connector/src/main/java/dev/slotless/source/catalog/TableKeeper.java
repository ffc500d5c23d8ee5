package dev.slotless.source.catalog;

import dev.slotless.config.BadSetting;
import dev.slotless.jdbc.TableName;
import dev.slotless.source.catalog.Capture.NewLeaf;
import dev.slotless.source.catalog.Drift.Response;
import dev.slotless.source.catalog.Subscriptions.State;
import dev.slotless.source.catalog.Subscriptions.Subscription;
import dev.slotless.source.config.Keys;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.config.SourceConfig.SnapshotMode;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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
    private final SourceConfig config;
    private final boolean snapshotsAllowed;

    TableKeeper(Capture capture, Subscriptions subscriptions, SnapshotQueue snapshots, SourceConfig config) {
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
    void applyRemedy(Subscription subscription, String remedy) throws SQLException {
        int tableId = install(subscription.name());
        if (!remedy.equals("accept")) {
            snapshots.add(tableId, subscription.name(), remedy.equals("clear"), "a user asked for it");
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
        Facts before = Facts.parse(subscription.facts());
        Facts now = Facts.parse(observed);
        if (now.relation() == 0 && now.named() == 0) {
            LOG.warn("Table {} was dropped. Its remaining events are still published.", table);
            subscriptions.saveFacts(tableId, observed);
            return;
        }
        if (now.named() == now.relation()) {
            checkKey(table, now);
        }
        Optional<Drift> drift = Drift.between(before, now);
        List<Long> attached = new ArrayList<>();
        for (long leaf : now.files().keySet()) {
            if (!before.files().containsKey(leaf) && !clears(drift)) {
                NewLeaf newLeaf = capture.inspect(tableId, leaf);
                if (newLeaf.maybeTruncated()) {
                    drift = Optional.of(new Drift(Response.CLEAR, "a new partition may have been truncated"));
                } else if (newLeaf.broughtRows()) {
                    attached.add(leaf);
                }
            }
        }
        if (drift.isPresent()) {
            if (drift.get().response() == Response.STOP || !snapshotsAllowed) {
                throw Remedies.unlogged(table, drift.get().cause(), clears(drift));
            }
            snapshots.add(tableId, table, clears(drift), drift.get().cause());
        } else if (!attached.isEmpty() && !snapshotsAllowed) {
            throw Remedies.unlogged(table, "a partition was attached, and its rows came without events", false);
        } else {
            for (long leaf : attached) {
                snapshots.addPartition(tableId, table, leaf);
            }
        }
        if (clears(drift)) {
            subscriptions.start(tableId, subscription.state(), observed);
        } else {
            subscriptions.saveFacts(tableId, observed);
        }
    }

    private static boolean clears(Optional<Drift> drift) {
        return drift.filter(found -> found.response() != Response.SNAPSHOT).isPresent();
    }

    private int install(TableName table) throws SQLException {
        subscriptions.lock(table);
        int tableId = capture.define(table);
        if (wantedState() == State.STREAMING) {
            capture.attach(tableId);
        }
        String facts = capture.observe(tableId, table);
        checkKey(table, Facts.parse(facts));
        subscriptions.start(tableId, wantedState(), facts);
        return tableId;
    }

    private void checkKey(TableName table, Facts facts) {
        for (String number : facts.key()) {
            Facts.Column column = facts.columns().get(number);
            if (column == null) {
                throw new BadSetting(
                        Keys.KEY_COLUMNS, "It names a column that table " + table + " does not have. Correct it.");
            }
            if (column.hidden()) {
                throw new BadSetting(
                        config.selection().excludeColumns() == null ? Keys.COLUMN_INCLUDE : Keys.COLUMN_EXCLUDE,
                        "It leaves out %s, a key column of %s. Capture the column, or choose another key with %s."
                                .formatted(column.name(), table, Keys.KEY_COLUMNS));
            }
        }
    }
}
