package dev.slotless.cluster;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What a broker or a worker is started with, on top of the local cluster's defaults. */
public record ServerOptions(List<String> jvmOptions, Map<String, String> properties, Map<String, String> environment) {
    /** The JVM's own compiler and collector, for measurements. */
    public static final ServerOptions STOCK = new ServerOptions(List.of(), Map.of(), Map.of());

    /** Gives up peak speed for a fast start. */
    public static final ServerOptions QUICK_START =
            STOCK.withJvmOptions("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g");

    /** Of two options that set the same thing, such as {@code -Xmx}, the later counts. */
    public ServerOptions withJvmOptions(String... more) {
        return new ServerOptions(
                Stream.concat(jvmOptions.stream(), Stream.of(more)).toList(), properties, environment);
    }

    public ServerOptions withProperty(String key, String value) {
        return new ServerOptions(jvmOptions, with(properties, key, value), environment);
    }

    public ServerOptions withEnvironment(String name, String value) {
        return new ServerOptions(jvmOptions, properties, with(environment, name, value));
    }

    private static Map<String, String> with(Map<String, String> map, String key, String value) {
        Map<String, String> copy = new HashMap<>(map);
        copy.put(key, value);
        return Map.copyOf(copy);
    }
}
