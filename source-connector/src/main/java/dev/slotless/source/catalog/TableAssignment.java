package dev.slotless.source.catalog;

import dev.slotless.jdbc.TableName;
import dev.slotless.source.config.TaskShard;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/** Which task reads each table. Every task computes the same assignment, so they need no coordination. */
final class TableAssignment {
    private final Map<TableName, Integer> tasks = new HashMap<>();
    private final TaskShard shard;

    /** Assigns the tables round-robin, oldest first, so that a new table moves no other. */
    TableAssignment(Collection<TableName> selected, TaskShard shard) {
        this.shard = shard;
        selected.forEach(table -> tasks.put(table, tasks.size() % shard.tasks()));
    }

    /** A table that is no longer selected stays with the task that reads this shard. */
    int taskOf(TableName table) {
        return tasks.getOrDefault(table, shard.number() % shard.tasks());
    }

    boolean isMine(TableName table) {
        return taskOf(table) == shard.number();
    }
}
