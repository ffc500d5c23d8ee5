package dev.slotless.cli.pipeline;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What Connect says of a connector.
 *
 * @param tasks each one's state
 * @param failure the message of the first that has failed
 */
public record ConnectorState(
        String name,
        String state,
        List<String> tasks,
        @Nullable String failure) {
    private static final String RUNNING = "RUNNING";

    static ConnectorState of(String name, JsonNode status) {
        List<JsonNode> tasks = new ArrayList<>();
        status.path("tasks").forEach(tasks::add);
        String failure = Stream.concat(Stream.of(status.path("connector")), tasks.stream())
                .filter(part -> part.path("state").asText().equals("FAILED"))
                .map(part -> message(part.path("trace").asText()))
                .findFirst()
                .orElse(null);
        return new ConnectorState(
                name,
                status.at("/connector/state").asText(),
                tasks.stream().map(task -> task.path("state").asText()).toList(),
                failure);
    }

    /** Connect wraps a sink's own exception in one that says nothing. */
    private static String message(String trace) {
        return Pattern.compile("\\RCaused by: ")
                .splitAsStream(trace)
                .filter(cause -> !cause.contains("Exiting WorkerSinkTask"))
                .map(cause -> cause.replaceFirst("(?s)\\R\\t.*", "")
                        .replaceFirst("^[\\w.$]+: ", "")
                        .replaceAll("\\s*\\R\\s*", " "))
                .findFirst()
                .orElse("Connect gives no cause.");
    }

    public boolean runs() {
        return state.equals(RUNNING) && !tasks.isEmpty() && tasks.stream().allMatch(RUNNING::equals);
    }

    /** Whether it will not go on until somebody acts. */
    public boolean halted() {
        return failure != null || state.equals("PAUSED") || state.equals("STOPPED");
    }

    /** A sentence, unless it runs. */
    public Optional<String> trouble() {
        if (failure != null) {
            return Optional.of(name + " has failed: " + failure);
        }
        return runs()
                ? Optional.empty()
                : Optional.of(name + " is " + (halted() ? state.toLowerCase(Locale.ROOT) : "not running yet") + ".");
    }
}
