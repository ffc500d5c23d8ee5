package dev.slotless.sink.progress;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.slotless.jdbc.TableName;
import dev.slotless.record.ChangeRecord;
import dev.slotless.sink.decode.Change;
import dev.slotless.sink.progress.ProgressStore.Generations;
import dev.slotless.sink.progress.ProgressStore.Generations.SourceTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Orders truncates across partitions and tasks. The first record of a higher generation empties the table, wherever it
 * is read, and records of a lower one are dropped.
 *
 * <p>Every batch holds a shared lock on its tables from before it reads their generations, and a batch that empties one
 * holds an exclusive lock. So a batch either commits before the table is emptied, or sees that it was.
 */
final class GenerationFilter {
    private static final long NEVER_TRUNCATED = Long.MIN_VALUE;

    private final Generations store;
    private final Predicate<Change> hasOnePartition;

    GenerationFilter(Generations store, Predicate<Change> hasOnePartition) {
        this.store = store;
        this.hasOnePartition = hasOnePartition;
    }

    List<Change> filter(List<Change> changes, Map<TableName, Long> tableOids) {
        Map<SourceTable, Change> newest = newest(changes);
        lock(newest, tableOids);
        Map<SourceTable, Long> stored = new HashMap<>(store.read(newest.keySet()));
        List<Change> admitted = new ArrayList<>(changes.size());
        for (Change change : changes) {
            SourceTable source = source(change);
            if (source == null) {
                admitted.add(change);
                continue;
            }
            long generation = generation(change);
            long current = stored.getOrDefault(source, NEVER_TRUNCATED);
            if (generation < current || generation < generation(requireNonNull(newest.get(source)))) {
                continue;
            }
            if (generation > current) {
                store.save(source, generation);
                stored.put(source, generation);
                admitted.add(change.asTruncate());
            }
            if (!change.isTruncate()) {
                admitted.add(change);
            }
        }
        return admitted;
    }

    /** For each source table, a change of its highest generation. */
    private Map<SourceTable, Change> newest(List<Change> changes) {
        Map<SourceTable, Change> newest = new HashMap<>();
        for (Change change : changes) {
            if (change.isTruncate()) {
                requireOrder(change);
            }
            SourceTable source = source(change);
            if (source != null) {
                newest.merge(source, change, (one, other) -> generation(other) > generation(one) ? other : one);
            }
        }
        return newest;
    }

    private void requireOrder(Change truncate) {
        String unordered = "It is a truncate without a generation, so it cannot be ordered against ";
        String byHand = "the table yourself, and keep the record out with a Filter transform";
        if (truncate.isFromDebezium() && !hasOnePartition.test(truncate)) {
            throw truncate.refused(
                    unordered + "the topic's other partitions. Use topics of one partition, or empty " + byHand);
        }
        if (!truncate.isFromDebezium() && generation(truncate) == NEVER_TRUNCATED) {
            throw truncate.refused(unordered + "other partitions. Empty " + byHand);
        }
    }

    /** Chooses each lock's mode beforehand, since two tasks that both upgraded a shared lock would deadlock. */
    private void lock(Map<SourceTable, Change> newest, Map<TableName, Long> tableOids) {
        boolean anyTruncated = newest.values().stream().anyMatch(change -> generation(change) != NEVER_TRUNCATED);
        // Generations only rise, so this early read can ask for too strong a lock, but never for too weak a one.
        Map<SourceTable, Long> stored = anyTruncated ? store.read(newest.keySet()) : Map.of();
        SortedMap<Long, Boolean> exclusive = new TreeMap<>();
        tableOids.values().forEach(oid -> exclusive.put(oid, false));
        newest.forEach((source, change) -> {
            if (generation(change) > stored.getOrDefault(source, NEVER_TRUNCATED)) {
                exclusive.put(requireNonNull(tableOids.get(change.destination())), true);
            }
        });
        store.lock(exclusive);
    }

    private static @Nullable SourceTable source(Change change) {
        ChangeRecord event = change.event();
        return event.sequence() == null
                ? null
                : new SourceTable(event.sequence().origin(), requireNonNullElse(event.schema(), ""), event.table());
    }

    private static long generation(Change change) {
        return requireNonNullElse(change.event().generation(), NEVER_TRUNCATED);
    }
}
