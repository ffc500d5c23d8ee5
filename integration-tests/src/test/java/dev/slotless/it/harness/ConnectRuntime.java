package dev.slotless.it.harness;

import com.fasterxml.jackson.databind.JsonNode;
import dev.slotless.cluster.ConnectorStatus;
import java.util.List;
import java.util.Map;

/** What runs a test's connectors: a worker, or threads of the test's own JVM. Each call waits until it has taken effect. */
public interface ConnectRuntime {
    /** The errors by key. */
    Map<String, String> validate(Map<String, String> config);

    /** Creates and starts a connector, or replaces the configuration of a stopped one. */
    void put(String connector, Map<String, String> config);

    /** Waits until the connector and its tasks run, or one of them has failed. */
    void awaitStarted(String connector);

    void stop(String connector);

    void resume(String connector);

    void delete(String connector);

    ConnectorStatus status(String connector);

    /** An array of objects that each have a {@code partition} and an {@code offset}. */
    JsonNode offsets(String connector);

    void alterOffsets(String connector, JsonNode offsets);

    void resetOffsets(String connector);

    /** The first line of each log entry of the connector and its tasks. */
    List<String> log(String connector);
}
