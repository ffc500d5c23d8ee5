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
    private volatile Supplier<LocalWorker> worker;
    private volatile boolean registered;

    TestConnector(String name, Supplier<LocalWorker> worker, Supplier<Map<String, String>> defaults) {
        this.name = name;
        this.worker = worker;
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

    /** The errors by key, from the worker's validation endpoint. */
    public Map<String, String> validate(Map<String, String> overrides) {
        return client().validate(config(overrides));
    }

    /**
     * Creates the connector, or starts it again with other overrides, and waits until it runs or has failed. Throws
     * {@link ConnectClient.RequestRejectedException} if the configuration does not validate.
     */
    public TestConnector start(Map<String, String> overrides) {
        if (registered) {
            stop();
            client().put(name, config(overrides));
            resume();
        } else {
            client().put(name, config(overrides));
            registered = true;
            client().awaitStarted(name);
        }
        return this;
    }

    public void stop() {
        client().stop(name);
    }

    public void resume() {
        client().resume(name);
        client().awaitStarted(name);
    }

    /** By way of a stop, after which no status can be left over from the old tasks. */
    public void restart() {
        stop();
        resume();
    }

    public void delete() {
        if (registered) {
            registered = false;
            client().delete(name);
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
        worker = () -> other;
        start(config);
    }

    public ConnectorStatus status() {
        return client().status(name);
    }

    /** The stack trace that Connect reports, once the connector or a task has failed. */
    public String awaitFailure() {
        return TestPipeline.patiently(name + " fails")
                .until(this::failure, Optional::isPresent)
                .orElseThrow();
    }

    public JsonNode offsets() {
        return client().offsets(name);
    }

    /** The first line of each log entry of this connector and its tasks. */
    public List<String> log() {
        return worker.get()
                .log()
                .lines()
                .filter(line -> line.contains("[" + name + "|"))
                .toList();
    }

    public ConnectClient client() {
        return worker.get().client();
    }

    Optional<String> failure() {
        return registered ? status().failure() : Optional.empty();
    }
}
