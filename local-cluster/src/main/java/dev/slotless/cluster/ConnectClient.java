package dev.slotless.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Connect's REST API. Requests that meet a rebalance are sent again. */
public final class ConnectClient {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Pattern PASSING_ERROR =
            Pattern.compile("rebalanc|Request timed out|forward REST request|leader", Pattern.CASE_INSENSITIVE);

    /** The worker answered with an error. */
    public static final class RequestRejectedException extends ClusterException {
        private final int status;

        private RequestRejectedException(String request, int status, String reason) {
            super(request + " answered " + status + ": " + reason);
            this.status = status;
        }

        public int status() {
            return status;
        }
    }

    private final URI address;
    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    public ConnectClient(URI address) {
        this.address = address;
    }

    public URI address() {
        return address;
    }

    /** Creates a connector or replaces its configuration. */
    public void put(String connector, Map<String, String> config) {
        request("PUT", path(connector) + "/config", config);
    }

    /** The errors by key, for a configuration that has {@code connector.class} and {@code name}. */
    public Map<String, String> validate(Map<String, String> config) {
        String path = "/connector-plugins/" + config.get("connector.class") + "/config/validate";
        Map<String, String> errors = new LinkedHashMap<>();
        for (JsonNode key : request("PUT", path, config).path("configs")) {
            JsonNode value = key.path("value");
            for (JsonNode error : value.path("errors")) {
                errors.merge(value.path("name").asText(), error.asText(), (first, next) -> first + "\n" + next);
            }
        }
        return errors;
    }

    /** A connector that has no status yet has empty states and no tasks. */
    public ConnectorStatus status(String connector) {
        return ConnectorStatus.of(unlessMissing("GET", path(connector) + "/status"));
    }

    /** Waits until the connector and its tasks run, or one of them has failed. */
    public ConnectorStatus awaitStarted(String connector) {
        Wait.until(connector + " to start", () -> {
            ConnectorStatus status = status(connector);
            return status.isRunning() || status.failure().isPresent();
        });
        return status(connector);
    }

    /** Asks for a restart of the connector and its tasks. Their old states may show for a moment longer. */
    public void restart(String connector) {
        request("POST", path(connector) + "/restart?includeTasks=true", null);
    }

    /** Returns once the tasks are gone. */
    public void stop(String connector) {
        request("PUT", path(connector) + "/stop", null);
        Wait.until(connector + " to stop", () -> status(connector).isStopped());
    }

    public void pause(String connector) {
        request("PUT", path(connector) + "/pause", null);
    }

    public void resume(String connector) {
        request("PUT", path(connector) + "/resume", null);
    }

    /** Does nothing if there is no such connector. */
    public void delete(String connector) {
        unlessMissing("DELETE", path(connector));
    }

    /** An array of objects that each have a {@code partition} and an {@code offset}. */
    public JsonNode offsets(String connector) {
        return request("GET", path(connector) + "/offsets", null).path("offsets");
    }

    /** Takes what {@link #offsets} gives. The connector must be stopped. */
    public void alterOffsets(String connector, Object offsets) {
        request("PATCH", path(connector) + "/offsets", Map.of("offsets", offsets));
    }

    /** The connector must be stopped. */
    public void resetOffsets(String connector) {
        request("DELETE", path(connector) + "/offsets", null);
    }

    /** Any call of the API. Throws {@link RequestRejectedException} unless it succeeds. */
    public JsonNode request(String method, String path, @Nullable Object body) {
        long start = System.nanoTime();
        while (true) {
            HttpResponse<String> response = send(method, path, body);
            int status = response.statusCode();
            JsonNode answer = ClusterException.call("read the answer to " + path, () -> JSON.readTree(response.body()));
            if (status < 300) {
                return answer;
            }
            String reason = answer.path("message").asText(response.body());
            boolean passing = (status == 409 && !reason.contains("already exists"))
                    || (status >= 500 && PASSING_ERROR.matcher(reason).find());
            if (!passing || System.nanoTime() - start > Wait.PATIENCE.toNanos()) {
                throw new RequestRejectedException(method + " " + path, status, reason);
            }
            Wait.pause();
        }
    }

    /** Unlike the list of connectors, a connector's configuration is only served by a member of the group. */
    boolean isReady() {
        try {
            return send("GET", "/connectors", null).statusCode() == 200
                    && send("GET", "/connectors/no-such-connector", null).statusCode() == 404;
        } catch (ClusterException e) {
            return false;
        }
    }

    private JsonNode unlessMissing(String method, String path) {
        try {
            return request(method, path, null);
        } catch (RequestRejectedException e) {
            if (e.status() != 404) {
                throw e;
            }
            return JSON.missingNode();
        }
    }

    private HttpResponse<String> send(String method, String path, @Nullable Object body) {
        return ClusterException.call(method + " " + address + path, () -> {
            HttpRequest request = HttpRequest.newBuilder(address.resolve(path))
                    .timeout(Wait.PATIENCE)
                    .header("Content-Type", "application/json")
                    .method(
                            method,
                            body == null
                                    ? BodyPublishers.noBody()
                                    : BodyPublishers.ofString(JSON.writeValueAsString(body)))
                    .build();
            return http.send(request, BodyHandlers.ofString());
        });
    }

    private static String path(String connector) {
        return "/connectors/"
                + URLEncoder.encode(connector, StandardCharsets.UTF_8).replace("+", "%20");
    }
}
