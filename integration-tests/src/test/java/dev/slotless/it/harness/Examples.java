package dev.slotless.it.harness;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.slotless.cluster.Checkout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** The files in {@code config/examples}, so that tests run what users copy. */
public final class Examples {
    private Examples() {}

    /** What {@code tuned-source} or {@code tuned-sink} does for speed, and then pairs of key and value. */
    public static Map<String, String> tuned(String role, String... more) {
        Map<String, String> settings = new HashMap<>(settings("tuned-" + role));
        settings.remove("table.include.list");
        for (int i = 0; i < more.length; i += 2) {
            settings.put(more[i], more[i + 1]);
        }
        return settings;
    }

    /** An example's settings, without the addresses and topics, which a {@link TestPipeline} has its own of. */
    public static Map<String, String> settings(String name) {
        Path file = Checkout.root().resolve("config/examples/" + name + ".json");
        Map<String, String> settings = new HashMap<>();
        try {
            new ObjectMapper()
                    .readTree(file.toFile())
                    .path("config")
                    .properties()
                    .forEach(setting ->
                            settings.put(setting.getKey(), setting.getValue().asText()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        settings.keySet().removeIf(key -> key.matches("database\\..*|connection\\..*|topic.prefix|topics.*"));
        return settings;
    }
}
