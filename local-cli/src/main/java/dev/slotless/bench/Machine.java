package dev.slotless.bench;

import static java.util.stream.Collectors.joining;

import dev.slotless.cli.terminal.CommandFailedException;
import dev.slotless.cli.terminal.Console;
import dev.slotless.config.Version;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.stream.Stream;

/** The hardware and the versions that the figures hold for. */
final class Machine {
    private Machine() {}

    static String describe(Testbed testbed) {
        try (ScratchDatabase database = ScratchDatabase.create(testbed.source, testbed.newName())) {
            long kilobytes = Long.parseLong(proc("meminfo", "MemTotal").replace(" kB", ""));
            return Console.table(List.of(
                    List.of("CPU", Runtime.getRuntime().availableProcessors() + " × " + proc("cpuinfo", "model name")),
                    List.of("Memory", String.format(Locale.ROOT, "%.1f GiB", kilobytes / 1024.0 / 1024)),
                    List.of("System", properties("os.name", "os.version", "os.arch")),
                    List.of("Java", properties("java.vm.name", "java.version")),
                    List.of("PostgreSQL", database.text("SHOW server_version")),
                    List.of("Kafka", kafka()),
                    List.of("Slotless", Version.CURRENT),
                    List.of("Debezium's source", debezium("debezium", "debezium-connector-postgres-")),
                    List.of("Debezium's sink", debezium("debezium-jdbc", "debezium-connector-jdbc-"))));
        } catch (IOException e) {
            throw new CommandFailedException("Could not describe the machine: " + e);
        }
    }

    private static String properties(String... keys) {
        return Stream.of(keys).map(System::getProperty).collect(joining(" "));
    }

    private static String proc(String file, String key) throws IOException {
        return Files.readAllLines(Path.of("/proc", file)).stream()
                .filter(line -> line.startsWith(key))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst()
                .orElse("unknown");
    }

    /** The build gives the client and the servers one version. */
    private static String kafka() throws IOException {
        try (InputStream in = Machine.class.getResourceAsStream("/kafka/kafka-version.properties")) {
            Properties release = new Properties();
            release.load(in);
            return release.getProperty("version");
        }
    }

    private static String debezium(String module, String jar) throws IOException {
        try (Stream<Path> files = Files.list(Testbed.peer(module).resolve(module))) {
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> name.startsWith(jar))
                    .map(name -> name.substring(jar.length(), name.length() - ".jar".length()))
                    .collect(joining(", "));
        }
    }
}
