package dev.slotless.source.config;

import java.util.HashMap;
import java.util.Map;

/**
 * The tables of one task number, with their own windows, offset and stream. After you lower {@code tasks.max}, a
 * removed task's shard is orphaned: a remaining task reads it in turns with its own, until its tables are reassigned.
 *
 * @param tasks how many tasks the connector has now
 */
public record TaskShard(int number, int tasks) {
    private static final String NUMBER = "task.number";
    private static final String TASKS = "task.count";

    /** The shard of the task that has these settings. */
    public static TaskShard of(Map<String, String> taskSettings) {
        return new TaskShard(
                Integer.parseInt(taskSettings.getOrDefault(NUMBER, "0")),
                Integer.parseInt(taskSettings.getOrDefault(TASKS, "1")));
    }

    public Map<String, String> addTo(Map<String, String> connectorSettings) {
        Map<String, String> settings = new HashMap<>(connectorSettings);
        settings.put(NUMBER, Integer.toString(number));
        settings.put(TASKS, Integer.toString(tasks));
        return settings;
    }

    public boolean isOrphaned() {
        return number >= tasks;
    }
}
