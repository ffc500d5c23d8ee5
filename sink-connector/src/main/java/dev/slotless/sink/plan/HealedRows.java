package dev.slotless.sink.plan;

import dev.slotless.jdbc.TableName;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts the changes that did not find the destination as the source had been, once they are committed. */
final class HealedRows {
    private static final Logger LOG = LoggerFactory.getLogger(HealedRows.class);

    private final Map<TableName, Integer> pending = new LinkedHashMap<>();
    private final LongAdder total;

    HealedRows(LongAdder total) {
        this.total = total;
    }

    /** Forgets what a transaction that was rolled back had counted. */
    void begin() {
        pending.clear();
    }

    void add(TableName table, int changes) {
        pending.merge(table, changes, Integer::sum);
    }

    void committed() {
        long before = total.sum();
        pending.values().forEach(total::add);
        // Each time the total doubles, so that a destination that was never loaded cannot flood the log.
        if (Long.highestOneBit(total.sum()) > Long.highestOneBit(before)) {
            LOG.warn(
                    "Healed {} changes so far, the latest in {}: an update or delete missed its row, or an insert found"
                            + " one. Something else writes to the destination, or it was not loaded.",
                    total,
                    pending.keySet());
        }
        pending.clear();
    }
}
