package dev.slotless.it.fault;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** What the writers know that they have committed. */
final class History {
    private final AtomicLong ids = new AtomicLong(1_000_000);
    private final Map<Long, List<Change>> transactions = new LinkedHashMap<>();
    private final Map<Table, Map<Long, Change>> latest = new EnumMap<>(Table.class);

    /** For a row or a transaction. Ids rise, and lie above those of the accounts. */
    long nextId() {
        return ids.incrementAndGet();
    }

    synchronized void add(long tx, List<Change> changes) {
        transactions.put(tx, List.copyOf(changes));
        changes.forEach(change -> rows(change.table()).merge(change.id(), change, Change::orLater));
    }

    /** Empty unless the transaction has committed. */
    synchronized List<Change> changesOf(long tx) {
        return transactions.getOrDefault(tx, List.of());
    }

    synchronized List<List<Change>> transactions() {
        return new ArrayList<>(transactions.values());
    }

    /** The last change of every row so far, by id. */
    synchronized Map<Long, Change> latest(Table table) {
        return new HashMap<>(rows(table));
    }

    /** Null for a row that was never committed. */
    synchronized Change latest(Table table, long id) {
        return rows(table).get(id);
    }

    private Map<Long, Change> rows(Table table) {
        return latest.computeIfAbsent(table, unused -> new HashMap<>());
    }
}
