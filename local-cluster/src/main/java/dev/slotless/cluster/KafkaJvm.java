package dev.slotless.cluster;

import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;

/** Runs Kafka's main classes the way its own scripts do, in a directory that holds their settings. */
final class KafkaJvm {
    private static final String LOGGING = "log4j2.properties";

    private KafkaJvm() {}

    /** Writes the resource {@code file} into the directory, with each of the overrides on top in turn. */
    static void configure(Path directory, String file, List<Map<String, String>> overrides) {
        ClusterException.run("write " + directory.resolve(file), () -> {
            Properties properties = new Properties();
            try (InputStream defaults = resource(file);
                    InputStream logging = resource(LOGGING);
                    OutputStream out = Files.newOutputStream(directory.resolve(file))) {
                properties.load(defaults);
                overrides.forEach(properties::putAll);
                properties.store(out, null);
                Files.copy(logging, directory.resolve(LOGGING));
            }
        });
    }

    static ProcessBuilder command(Path directory, ServerOptions options, String... mainClassAndArguments) {
        List<String> command = new ArrayList<>(java(directory, options));
        command.add("-Dlog4j2.configurationFile=" + directory.resolve(LOGGING));
        command.addAll(List.of(mainClassAndArguments));
        ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
        builder.environment().put("CLASSPATH", Checkout.kafkaClasspath());
        builder.environment().putAll(options.environment());
        return builder;
    }

    /** The start of the command line of any server that runs on a JVM. */
    static List<String> java(Path directory, ServerOptions options) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        // A killed JVM leaves its native libraries and counters behind, so they go where we clean up, or nowhere.
        command.add("-Djava.io.tmpdir=" + directory);
        command.add("-XX:+PerfDisableSharedMem");
        command.addAll(options.jvmOptions());
        return command;
    }

    private static InputStream resource(String name) {
        return Objects.requireNonNull(KafkaJvm.class.getResourceAsStream(name), name);
    }
}
