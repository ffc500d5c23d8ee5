package dev.slotless.it.harness;

import com.fasterxml.jackson.databind.JsonNode;
import dev.slotless.cluster.ConnectClient;
import dev.slotless.cluster.ConnectorStatus;
import dev.slotless.cluster.LocalWorker;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Runs connectors on a real worker, through its REST API. */
record WorkerRuntime(Supplier<LocalWorker> worker) implements ConnectRuntime {
    ConnectClient client() {
        return worker.get().client();
    }

    @Override
    public Map<String, String> validate(Map<String, String> config) {
        return client().validate(config);
    }

    @Override
    public void put(String connector, Map<String, String> config) {
        client().put(connector, config);
    }

    @Override
    public void awaitStarted(String connector) {
        client().awaitStarted(connector);
    }

    @Override
    public void stop(String connector) {
        client().stop(connector);
    }

    @Override
    public void resume(String connector) {
        client().resume(connector);
    }

    @Override
    public void delete(String connector) {
        client().delete(connector);
    }

    @Override
    public ConnectorStatus status(String connector) {
        return client().status(connector);
    }

    @Override
    public JsonNode offsets(String connector) {
        return client().offsets(connector);
    }

    @Override
    public void alterOffsets(String connector, JsonNode offsets) {
        client().alterOffsets(connector, offsets);
    }

    @Override
    public void resetOffsets(String connector) {
        client().resetOffsets(connector);
    }

    @Override
    public List<String> log(String connector) {
        return worker.get().logEntriesWith("[" + connector + "|");
    }
}
