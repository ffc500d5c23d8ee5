package dev.slotless.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What Connect reports of a connector and its tasks. */
public record ConnectorStatus(Part connector, List<Part> tasks) {
    /** The connector itself, or a task. The trace is empty unless the state is {@code FAILED}. */
    public record Part(String state, String worker, String trace) {
        private static Part of(JsonNode json) {
            return new Part(
                    json.path("state").asText(),
                    json.path("worker_id").asText(),
                    json.path("trace").asText(""));
        }
    }

    static ConnectorStatus of(JsonNode json) {
        List<Part> tasks = new ArrayList<>();
        json.path("tasks").forEach(task -> tasks.add(Part.of(task)));
        return new ConnectorStatus(Part.of(json.path("connector")), List.copyOf(tasks));
    }

    public boolean isRunning() {
        return !tasks.isEmpty() && parts().allMatch(part -> part.state().equals("RUNNING"));
    }

    public boolean isStopped() {
        return tasks.isEmpty() && connector.state().equals("STOPPED");
    }

    /** The stack trace of the first part that has failed. */
    public Optional<String> failure() {
        return parts().filter(part -> part.state().equals("FAILED"))
                .map(Part::trace)
                .findFirst();
    }

    private Stream<Part> parts() {
        return Stream.concat(Stream.of(connector), tasks.stream());
    }
}
