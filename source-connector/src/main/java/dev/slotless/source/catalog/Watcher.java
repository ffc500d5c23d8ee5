package dev.slotless.source.catalog;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.source.catalog.Subscriptions.State;
import dev.slotless.source.catalog.Subscriptions.Subscription;
import dev.slotless.source.config.Lane;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.config.SourceConfig.SnapshotMode;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a lane's subscriptions in line with its settings and with the catalog. It lives as long as its
 * connection. A table that is locked is tried again at the next look, and holds up no other.
 */
public final class Watcher {
    private static final Logger LOG = LoggerFactory.getLogger(Watcher.class);

    private static final int MOST_PASSES = 8;

    /** A table that belongs in another lane. */
    public record Transfer(int tableId, TableName table, int lane) {}

    @FunctionalInterface
    private interface Step {
        void run() throws SQLException;
    }

    private final Connection connection;
    private final SourceConfig config;
    private final Lane lane;
    private final Layouts layouts;
    private final Capture capture;
    private final Subscriptions subscriptions;

    private final Gaps gaps;
    private final TableKeeper keeper;
    private final TriggerUpgrade upgrade;

    // Work that is done once for each connection, or again after a change.
    private final Set<Integer> defined = new HashSet<>();
    private final Set<Integer> refreshed = new HashSet<>();
    private final Set<Integer> released = new HashSet<>();

    private final Map<Long, Boolean> partitions = new HashMap<>();

    private Set<TableName> locked = new HashSet<>();
    private Set<TableName> lockedBefore = Set.of();
    private List<Transfer> transfers = List.of();
    private boolean given;
    private boolean settled;
    private boolean startingOver;

    public Watcher(Connection connection, int readerId, Lane lane, Layouts layouts, SourceConfig config) {
        this.lane = lane;
        this.connection = connection;
        this.layouts = layouts;
        this.config = config;
        capture = new Capture(connection, config);
        subscriptions = new Subscriptions(connection, readerId);

        gaps = new Gaps(connection, config.connectorName());
        keeper = new TableKeeper(capture, subscriptions, new SnapshotQueue(connection, readerId), gaps, config);
        upgrade = new TriggerUpgrade(connection, capture);
    }

    /** Returns whether there was anything to do. Throws if the connector must stop. */
    public boolean look() throws SQLException {
        upgrade.advance();
        lockedBefore = locked;
        locked = new HashSet<>();
        Map<TableName, Candidate> candidates = new LinkedHashMap<>();
        for (Candidate candidate : Candidate.list(connection, config.selection())) {
            candidate.check(config.selection());
            candidates.put(candidate.name(), candidate);
        }
        // A step can call for another, as a new partition does for its trigger. Constant DDL must not starve the
        // stream.
        String lists = settled ? null : subscriptions.settledLists();
        settled |= config.selection().condition().equals(lists);
        startingOver = "".equals(lists);
        int passes = 0;
        while (pass(candidates) && ++passes < MOST_PASSES) {
            layouts.forget();
            partitions.clear();
        }
        if (!settled && locked.isEmpty()) {
            subscriptions.settleOn(config.selection());
        }
        return passes > 0;
    }

    /** What the last look found to hand over. */
    public List<Transfer> transfers() {
        return transfers;
    }

    /** Whether the last look found tables to take over. */
    public boolean wasGivenTables() {
        return given;
    }

    /** Whether the saved facts know a leaf, if need be after another look. A dropped table has any. */
    public boolean hasPartition(int tableId, long leaf) throws SQLException {
        Boolean known = partitions.get(leaf);
        if (known == null) {
            if (!subscriptions.knowsPartition(tableId, leaf)) {
                look();
            }
            // A table that is locked just now is not reviewed yet.
            known = subscriptions.knowsPartition(tableId, leaf)
                    || (!locked.isEmpty() && capture.isPartition(tableId, leaf));
            partitions.put(leaf, known);
        }
        return known;
    }

    /** Whether a snapshot or the user has dealt with what a transaction failed to log. */
    public boolean excused(int tableId, long txid) throws SQLException {
        return subscriptions.excused(tableId, txid);
    }

    /** Whether a gap leads to a snapshot, and not to a stop. */
    public boolean healsItself() {
        return config.snapshotMode() == SnapshotMode.WHEN_NEEDED;
    }

    /** Records a gap that an event shows, and stops or heals it. */
    public void report(TableName table, String cause) throws SQLException {
        answer(table, new Gap(table, cause, Remedies.forUnloggedChange(table, true)));
        look();
    }

    private void answer(TableName table, Gap gap) throws SQLException {
        gaps.record(table, gap.reason());
        subscriptions.setRemedy(table, healsItself() ? "clear" : null);
        if (!healsItself()) {
            throw gap;
        }
        LOG.warn("Table {} will be emptied downstream and published again: {}", table, gap.reason());
    }

    /** Takes each table's next step, and returns whether there was any. */
    private boolean pass(Map<TableName, Candidate> candidates) throws SQLException {
        List<Subscription> all = subscriptions.list(config.selection());
        Map<Integer, TableName> active = new HashMap<>();
        all.stream().filter(s -> s.state() != State.OFF).forEach(s -> active.put(s.tableId(), s.name()));
        Map<Integer, String> observed = capture.observe(active);
        refreshed.retainAll(active.keySet());
        Shares shares = new Shares(candidates.keySet(), lane);

        boolean stepped = false;
        Map<TableName, Candidate> unseen = new LinkedHashMap<>(candidates);
        for (Subscription subscription : all) {
            boolean exists = unseen.remove(subscription.name()) != null;
            stepped |= subscription.state() == State.OFF
                    ? stepEnded(subscription, exists)
                    : stepActive(subscription, exists, observed.getOrDefault(subscription.tableId(), "{}"));
        }
        unseen.keySet().removeIf(table -> !shares.isMine(table));
        if (!unseen.isEmpty()) {
            subscriptions.ofAllLanes().forEach(unseen::remove);
        }
        for (Candidate candidate : unseen.values()) {
            if (config.snapshotMode() != SnapshotMode.NO_DATA) {
                candidate.checkReadable(config.user());
            }
            TableName table = candidate.name();
            stepped |= attempt(table, () -> {
                if (startingOver) {
                    keeper.subscribeWithRows(table, true, "the connector starts over");
                } else if (settled) {
                    // It was written to before it had triggers, so every mode reads its rows.
                    keeper.subscribeWithRows(table, false, "it has come to match the lists");
                } else {
                    keeper.subscribe(table, false);
                }
            });
        }

        given = all.stream().anyMatch(Subscription::given);
        transfers = all.stream()
                .filter(s -> !shares.isMine(s.name()))
                .map(s -> new Transfer(s.tableId(), s.name(), shares.laneOf(s.name())))
                .toList();
        return stepped;
    }

    private boolean stepEnded(Subscription subscription, boolean exists) throws SQLException {
        if (exists) {
            released.remove(subscription.tableId());
            return attempt(subscription.name(), () -> keeper.subscribe(subscription.name(), true));
        }
        return once(released, subscription, () -> keeper.removeUnusedTriggers(subscription));
    }

    private boolean stepActive(Subscription subscription, boolean exists, String observed) throws SQLException {
        TableName table = subscription.name();
        String remedy = subscription.remedy();
        if (!subscription.listed()) {
            return attempt(table, () -> keeper.unsubscribe(subscription));
        }
        if (remedy != null) {
            return attempt(table, () -> keeper.applyRemedy(subscription, remedy, observed));
        }
        if (subscription.state() != keeper.wantedState() && exists) {
            return attempt(table, () -> keeper.switchMode(subscription));
        }
        if (!defined.contains(subscription.tableId())) {
            return once(defined, subscription, () -> keeper.redefine(subscription, Facts.parse(observed)));
        }
        if (!observed.equals(subscription.facts())) {
            refreshed.remove(subscription.tableId());
            return attempt(table, () -> keeper.review(subscription, observed));
        }
        return once(refreshed, subscription, () -> capture.refresh(subscription.tableId()));
    }

    private boolean once(Set<Integer> done, Subscription subscription, Step step) throws SQLException {
        return !done.contains(subscription.tableId())
                && attempt(subscription.name(), step)
                && done.add(subscription.tableId());
    }

    /** Runs a step in a transaction, and returns false if a lock was not to be had. */
    private boolean attempt(TableName table, Step step) throws SQLException {
        if (locked.contains(table)) {
            return false;
        }
        try {
            capture.begin();
            step.run();
            Sql.script(connection, "SELECT slotless.commit_durably(); COMMIT");
            return true;
        } catch (Gap gap) {
            Sql.script(connection, "ROLLBACK");
            answer(table, gap);
            return true;
        } catch (SQLException e) {
            if (Failure.of(e) == Failure.OUTAGE) {
                throw e;
            }
            // A table that was dropped a moment ago is off the list at the next look.
            if (Failure.of(e) != Failure.CONTENTION && !Failure.state(e).equals("42P01")) {
                String remedy = Failure.state(e).equals("42501") ? ". Use its owner, or " + Remedies.ASK_A_DBA : "";
                throw new ConnectException("Could not capture " + table + ": " + Failure.describe(e) + remedy, e);
            }
            Sql.script(connection, "ROLLBACK");
            locked.add(table);
            if (!lockedBefore.contains(table)) {
                LOG.warn(
                        "Table {} is in use by a long transaction or a vacuum. Its triggers follow after that.", table);
            }
            return false;
        }
    }
}
