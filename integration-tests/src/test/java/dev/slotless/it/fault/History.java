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
    private final Map<Long, List<RowVersion>> transactions = new LinkedHashMap<>();
    private final Map<WorkloadTable, Map<Long, RowVersion>> latest = new EnumMap<>(WorkloadTable.class);

    /** For a row or a transaction. Ids rise, and lie above those of the accounts. */
    long nextId() {
        return ids.incrementAndGet();
    }

    synchronized void add(long tx, List<RowVersion> changes) {
        transactions.put(tx, List.copyOf(changes));
        changes.forEach(change -> rows(change.table()).merge(change.id(), change, RowVersion::orLater));
    }

    /** Empty unless the transaction has committed. */
    synchronized List<RowVersion> changesOf(long tx) {
        return transactions.getOrDefault(tx, List.of());
    }

    synchronized List<List<RowVersion>> transactions() {
        return new ArrayList<>(transactions.values());
    }

    /** The last change of every row so far, by id. */
    synchronized Map<Long, RowVersion> latest(WorkloadTable table) {
        return new HashMap<>(rows(table));
    }

    /** Null for a row that was never committed. */
    synchronized RowVersion latest(WorkloadTable table, long id) {
        return rows(table).get(id);
    }

    private Map<Long, RowVersion> rows(WorkloadTable table) {
        return latest.computeIfAbsent(table, unused -> new HashMap<>());
    }
}
