package dev.slotless.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;

/** An installed Prometheus that scrapes one exporter every three seconds. */
public final class LocalPrometheus implements AutoCloseable {
    private static final String SETTINGS = """
            global: {scrape_interval: 3s, scrape_timeout: 3s, evaluation_interval: 1s}
            rule_files: ['%s']
            scrape_configs: [{job_name: connect, static_configs: [{targets: ['%s:%s']}]}]
            """;

    private final String address = Workspace.HOST + ":" + Workspace.freePort();
    private final Child server;

    public LocalPrometheus(Workspace workspace, String name, int exporterPort, Path rules) {
        Path directory = workspace.directory(name);
        ClusterException.run(
                "prepare " + directory,
                () -> Files.writeString(
                        directory.resolve("prometheus.yml"), SETTINGS.formatted(rules, Workspace.HOST, exporterPort)));
        ProcessBuilder command = new ProcessBuilder(
                        "prometheus",
                        "--config.file=prometheus.yml",
                        "--storage.tsdb.path=data",
                        "--web.listen-address=" + address)
                .directory(directory.toFile());
        server = workspace.launch(name, command, "KILL");
        server.awaitReady(this::isReady);
    }

    private boolean isReady() {
        try {
            return !query("1").isEmpty();
        } catch (ClusterException starting) {
            return false;
        }
    }

    /** The series that an expression gives now, each with its {@code metric} and {@code value}. */
    public JsonNode query(String expression) {
        URI request = URI.create("http://" + address + "/api/v1/query?query=" + URLEncoder.encode(expression, UTF_8));
        return ClusterException.call("query " + expression, () -> {
            try (InputStream answer =
                    request.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
                return new ObjectMapper().readTree(answer).at("/data/result");
            }
        });
    }

    @Override
    public void close() {
        server.kill();
    }
}
