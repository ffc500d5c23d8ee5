package dev.slotless.it.harness.task;

import com.fasterxml.jackson.databind.JsonNode;
import dev.slotless.cluster.ConnectorStatus;
import dev.slotless.cluster.Wait;
import dev.slotless.it.harness.ConnectRuntime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.connector.Connector;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceTask;

/** Runs connectors and their tasks in this JVM, on {@link MemoryTopics}, with no broker or worker. */
public final class InProcessRuntime implements ConnectRuntime {
    /** Settings that only a worker or a broker can honour. Ignoring one would let a test pass for the wrong reason. */
    private static final Pattern NEEDS_CLUSTER =
            Pattern.compile("(transforms|predicates|header\\.converter|exactly\\.once"
                    + "|kafka\\.|consumer\\.override\\.(?!max\\.poll\\.records=)|.*\\$\\{env:).*");

    private record Running(Connector connector, List<TaskDriver> tasks) {}

    private final MemoryTopics topics;
    private final Map<String, Map<String, String>> configs = new ConcurrentHashMap<>();
    private final Map<String, Running> running = new ConcurrentHashMap<>();
    private final Map<String, SourceOffsets> sourceOffsets = new ConcurrentHashMap<>();

    public InProcessRuntime(MemoryTopics topics) {
        this.topics = topics;
    }

    static <T> T instantiate(String className, Class<T> type) {
        try {
            return Class.forName(className).asSubclass(type).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException("Cannot create a " + className + " outside the cluster", e);
        }
    }

    private static Connector newConnector(Map<String, String> config) {
        return instantiate(config.get("connector.class"), Connector.class);
    }

    @Override
    public Map<String, String> validate(Map<String, String> config) {
        config.forEach((key, value) -> {
            if (NEEDS_CLUSTER.matcher(key + "=" + value).matches()) {
                throw new IllegalArgumentException(key + " needs a worker. Begin the test with pipeline.useCluster().");
            }
        });
        Map<String, String> errors = new LinkedHashMap<>();
        for (ConfigValue value : newConnector(config).validate(config).configValues()) {
            if (!value.errorMessages().isEmpty()) {
                errors.put(value.name(), String.join("\n", value.errorMessages()));
            }
        }
        return errors;
    }

    @Override
    public void put(String name, Map<String, String> config) {
        Map<String, String> errors = validate(config);
        if (!errors.isEmpty()) {
            throw new IllegalArgumentException("The configuration of " + name + " is invalid: " + errors);
        }
        if (configs.put(name, config) == null) {
            resume(name);
        }
    }

    @Override
    public void resume(String name) {
        running.computeIfAbsent(name, this::start);
    }

    private Running start(String name) {
        Map<String, String> config = configs.get(name);
        Connector connector = newConnector(config);
        List<Map<String, String>> taskConfigs;
        TaskLogs.attribute(name, "worker");
        try {
            connector.start(config);
            taskConfigs = connector.taskConfigs(Integer.parseInt(config.getOrDefault("tasks.max", "1")));
        } finally {
            TaskLogs.endAttribution();
        }
        List<TaskDriver> drivers = new ArrayList<>();
        for (Map<String, String> taskConfig : taskConfigs) {
            int number = drivers.size();
            Task task = instantiate(connector.taskClass().getName(), Task.class);
            TaskDriver driver = task instanceof SinkTask sink
                    ? new SinkTaskDriver(
                            sink, taskConfig, topics, each -> each.partition() % taskConfigs.size() == number)
                    : new SourceTaskDriver((SourceTask) task, taskConfig, topics, offsetsOf(name));
            driver.start(name, number);
            drivers.add(driver);
        }
        return new Running(connector, drivers);
    }

    @Override
    public void awaitStarted(String name) {
        Wait.until(
                name + " to start",
                () -> status(name).isRunning() || status(name).failure().isPresent());
    }

    @Override
    public void stop(String name) {
        Running stopped = running.remove(name);
        if (stopped != null) {
            stopped.tasks().forEach(TaskDriver::requestStop);
            topics.wakeUp();
            stopped.tasks().forEach(TaskDriver::awaitStop);
            stopped.connector().stop();
        }
    }

    /** Its offsets stay, as they do in Kafka. */
    @Override
    public void delete(String name) {
        stop(name);
        configs.remove(name);
    }

    @Override
    public ConnectorStatus status(String name) {
        Running now = running.get(name);
        return new ConnectorStatus(
                new ConnectorStatus.Part(now == null ? "STOPPED" : "RUNNING", "", ""),
                now == null
                        ? List.of()
                        : now.tasks().stream().map(TaskDriver::status).toList());
    }

    @Override
    public JsonNode offsets(String name) {
        return offsetsOf(name).toJson();
    }

    @Override
    public void alterOffsets(String name, JsonNode offsets) {
        alterOffsets(name, SourceOffsets.fromJson(offsets));
    }

    @Override
    public void resetOffsets(String name) {
        Map<Map<String, ?>, Map<String, ?>> deletions = new HashMap<>();
        SourceOffsets.fromJson(offsets(name)).keySet().forEach(partition -> deletions.put(partition, null));
        alterOffsets(name, deletions);
    }

    private void alterOffsets(String name, Map<Map<String, ?>, Map<String, ?>> changes) {
        if (running.containsKey(name)) {
            throw new IllegalStateException(name + " must be stopped before its offsets are changed");
        }
        sourceConnector(name).alterOffsets(configs.get(name), changes);
        offsetsOf(name).write(changes);
    }

    private SourceOffsets offsetsOf(String name) {
        var unused = sourceConnector(name);
        return sourceOffsets.computeIfAbsent(name, same -> new SourceOffsets());
    }

    private SourceConnector sourceConnector(String name) {
        if (newConnector(configs.get(name)) instanceof SourceConnector source) {
            return source;
        }
        throw new IllegalStateException("A sink's offsets need a worker. Begin the test with pipeline.useCluster().");
    }

    @Override
    public List<String> log(String name) {
        return TaskLogs.of(name);
    }
}
