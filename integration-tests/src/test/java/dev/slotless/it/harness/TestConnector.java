package dev.slotless.it.harness;

import com.fasterxml.jackson.databind.JsonNode;
import dev.slotless.cluster.ConnectClient;
import dev.slotless.cluster.ConnectorStatus;
import dev.slotless.cluster.LocalWorker;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** One connector of a {@link TestPipeline}. Its methods return when Connect has done what they ask. */
public final class TestConnector {
    private final String name;
    private final Supplier<Map<String, String>> defaults;
    private volatile Supplier<ConnectRuntime> runtime;
    private volatile boolean registered;

    TestConnector(String name, Supplier<ConnectRuntime> runtime, Supplier<Map<String, String>> defaults) {
        this.name = name;
        this.runtime = runtime;
        this.defaults = defaults;
    }

    public String name() {
        return name;
    }

    /** The defaults with the overrides on top. A null removes a key, and {@code topics} replaces the default regex. */
    public Map<String, String> config(Map<String, String> overrides) {
        Map<String, String> config = new HashMap<>(defaults.get());
        config.put("name", name);
        if (overrides.containsKey("topics")) {
            config.remove("topics.regex");
        }
        overrides.forEach((key, value) -> config.compute(key, (sameKey, old) -> value));
        return config;
    }

    /** The errors by key. */
    public Map<String, String> validate(Map<String, String> overrides) {
        return runtime.get().validate(config(overrides));
    }

    /**
     * Creates the connector, or starts it again with other overrides, and waits until it runs or has failed. Throws if
     * the configuration does not validate: on a worker, a {@link ConnectClient.RequestRejectedException}.
     */
    public TestConnector start(Map<String, String> overrides) {
        if (registered) {
            stop();
            runtime.get().put(name, config(overrides));
            resume();
        } else {
            runtime.get().put(name, config(overrides));
            registered = true;
            runtime.get().awaitStarted(name);
        }
        return this;
    }

    public void stop() {
        runtime.get().stop(name);
    }

    public void resume() {
        runtime.get().resume(name);
        runtime.get().awaitStarted(name);
    }

    /** By way of a stop, after which no status can be left over from the old tasks. */
    public void restart() {
        stop();
        resume();
    }

    public void delete() {
        if (registered) {
            registered = false;
            runtime.get().delete(name);
        }
    }

    /** Deletes the connector, and creates it with the same name and settings in another Connect cluster. */
    public void moveTo(LocalWorker other) {
        Map<String, String> config = new HashMap<>();
        client().request("GET", "/connectors/" + name + "/config", null)
                .properties()
                .forEach(setting ->
                        config.put(setting.getKey(), setting.getValue().asText()));
        stop();
        delete();
        runtime = () -> new WorkerRuntime(() -> other);
        start(config);
    }

    public ConnectorStatus status() {
        return runtime.get().status(name);
    }

    /** The stack trace that Connect reports, once the connector or a task has failed. */
    public String awaitFailure() {
        return TestPipeline.patiently(name + " fails")
                .until(this::failure, Optional::isPresent)
                .orElseThrow();
    }

    public JsonNode offsets() {
        return runtime.get().offsets(name);
    }

    /** The first line of each log entry of this connector and its tasks. */
    public List<String> log() {
        return runtime.get().log(name);
    }

    /** Takes what {@link #offsets} gives. The connector must be stopped. */
    public void alterOffsets(JsonNode offsets) {
        runtime.get().alterOffsets(name, offsets);
    }

    /** The connector must be stopped. */
    public void resetOffsets() {
        runtime.get().resetOffsets(name);
    }

    public ConnectClient client() {
        if (runtime.get() instanceof WorkerRuntime worker) {
            return worker.client();
        }
        throw new IllegalStateException("The REST API needs a worker. Begin the test with pipeline.useCluster().");
    }

    Optional<String> failure() {
        return registered ? status().failure() : Optional.empty();
    }
}
