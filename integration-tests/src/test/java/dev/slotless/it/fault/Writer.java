package dev.slotless.it.fault;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.UncheckedSqlException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** One session of the application. It adds to the history exactly the transactions that have committed. */
final class Writer implements AutoCloseable {
    private static final int LIVE_ACCOUNTS = 30;
    private static final int RELOADED_ACCOUNTS = 300;
    private static final int STOCK = 60;

    /** More than any batch or poll of the run. */
    private static final int BULK = 220;

    private final Link link;
    private final History history;
    private final Random random;
    private Map<WorkloadTable, List<Long>> owned = new EnumMap<>(WorkloadTable.class);

    Writer(TestDatabase source, History history, long seed) {
        this.link = new Link(source);
        this.history = history;
        this.random = new Random(seed);
    }

    /** Once for each table of accounts, by any one writer. */
    void openAccounts(WorkloadTable table) {
        int count = table.isLive() ? LIVE_ACCOUNTS : RELOADED_ACCOUNTS;
        fill(table, LongStream.rangeClosed(1, count).boxed().toList());
    }

    /** Gives the writer rows of its own, for snapshots to find. */
    void stockUp(WorkloadTable table) {
        List<Long> ids = newIds(STOCK);
        fill(table, ids);
        owned.put(table, ids);
    }

    private void fill(WorkloadTable table, List<Long> ids) {
        long tx = history.nextId();
        try {
            Transaction transaction = new Transaction(link.connection(), tx);
            transaction.insert(table, ids);
            transaction.end(true);
            history.add(tx, transaction.changes());
        } catch (SQLException e) {
            throw new UncheckedSqlException(e);
        }
    }

    /** Runs one random transaction. It begins and ends with an entry that stays, so a cut anywhere in it shows. */
    void transact() {
        long tx = history.nextId();
        Map<WorkloadTable, List<Long>> draft = new EnumMap<>(WorkloadTable.class);
        owned.forEach((table, ids) -> draft.put(table, new ArrayList<>(ids)));
        List<RowVersion> changes = List.of();
        boolean committed = random.nextInt(20) > 0;
        try {
            Transaction transaction = new Transaction(link.connection(), tx);
            changes = transaction.changes();
            transaction.insert(WorkloadTable.LIVE_ENTRIES, List.of(tx));
            write(transaction, draft);
            transaction.insert(WorkloadTable.LIVE_ENTRIES, newIds(1));
            transaction.end(committed);
        } catch (SQLException e) {
            link.recoverFrom(e);
            // The crash may have taken the commit, or only its answer.
            committed = link.number("SELECT count(*) FROM live.entries WHERE id = ?", tx) > 0;
        }
        if (committed) {
            history.add(tx, changes);
            owned = draft;
        }
    }

    private void write(Transaction transaction, Map<WorkloadTable, List<Long>> draft) throws SQLException {
        for (WorkloadTable table : List.of(WorkloadTable.LIVE_ITEMS, WorkloadTable.RELOADED_ITEMS)) {
            churn(transaction, table, draft);
        }
        switch (random.nextInt(200)) {
            case 0 -> transaction.insert(WorkloadTable.LIVE_ITEMS, newIds(BULK));
            // Commits long after transactions that began later.
            case 1, 2 -> transaction.linger(2 * random.nextDouble());
            case 3, 4, 5, 6 -> churn(transaction, WorkloadTable.LIVE_ENTRIES, draft);
            case 7, 8, 9, 10 -> transaction.insertInVain(WorkloadTable.LIVE_ENTRIES, history.nextId());
            default -> {}
        }
        if (random.nextInt(5) == 0) {
            churn(transaction, WorkloadTable.RELOADED_ENTRIES, draft);
        }
        // All writers lock accounts in rising order, and so never deadlock.
        int first = 1 + random.nextInt(3);
        transaction.update(WorkloadTable.LIVE_ACCOUNTS, first);
        transaction.update(WorkloadTable.LIVE_ACCOUNTS, random.nextInt(first, LIVE_ACCOUNTS) + 1);
        transaction.update(
                WorkloadTable.RELOADED_ACCOUNTS, 1 + random.nextInt(random.nextBoolean() ? 5 : RELOADED_ACCOUNTS));
    }

    private void churn(Transaction transaction, WorkloadTable table, Map<WorkloadTable, List<Long>> draft)
            throws SQLException {
        List<Long> ids = draft.computeIfAbsent(table, unused -> new ArrayList<>());
        int action = ids.isEmpty() ? 0 : random.nextInt(5);
        if (action == 0) {
            List<Long> added = newIds(1);
            transaction.insert(table, added);
            ids.addAll(added);
            return;
        }
        int index = random.nextInt(ids.size());
        switch (action) {
            case 1 -> transaction.delete(table, ids.remove(index));
            case 2 -> {
                long newId = history.nextId();
                transaction.changeKey(table, ids.set(index, newId), newId);
            }
            default -> transaction.update(table, ids.get(index));
        }
    }

    private List<Long> newIds(int count) {
        return Stream.generate(history::nextId).limit(count).toList();
    }

    @Override
    public void close() {
        link.close();
    }
}
