package dev.slotless.source.config;

import java.util.HashMap;
import java.util.Map;

/**
 * A share of a connector's tables, with its own windows, offset and stream. Each task has the lane of its number. A lane
 * that a lower {@code tasks.max} has left behind is served by another task until it has handed its tables over.
 *
 * @param tasks how many tasks the connector has now
 */
public record Lane(int number, int tasks) {
    private static final String NUMBER = "task.number";
    private static final String TASKS = "task.count";

    /** The lane of the task that has these settings. */
    public static Lane of(Map<String, String> taskSettings) {
        return new Lane(
                Integer.parseInt(taskSettings.getOrDefault(NUMBER, "0")),
                Integer.parseInt(taskSettings.getOrDefault(TASKS, "1")));
    }

    public Map<String, String> addTo(Map<String, String> connectorSettings) {
        Map<String, String> settings = new HashMap<>(connectorSettings);
        settings.put(NUMBER, Integer.toString(number));
        settings.put(TASKS, Integer.toString(tasks));
        return settings;
    }

    public boolean leftBehind() {
        return number >= tasks;
    }
}
