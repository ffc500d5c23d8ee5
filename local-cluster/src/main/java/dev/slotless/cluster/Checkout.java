package dev.slotless.cluster;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The source tree that this class was built in, and what the build left there. */
public final class Checkout {
    private Checkout() {}

    public static Path root() {
        Path classes = ClusterException.call(
                "locate the local cluster's classes",
                () -> Path.of(Checkout.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI()));
        for (Path directory = classes; directory != null; directory = directory.getParent()) {
            if (Files.exists(directory.resolve("local-cluster/pom.xml"))) {
                return directory;
            }
        }
        throw new ClusterException("The local cluster runs from a checkout, and " + classes + " is not in one");
    }

    /** The source's archive, then the sink's. */
    public static List<Path> pluginArchives() {
        return pluginArchives(root());
    }

    static List<Path> pluginArchives(Path root) {
        return List.of(newestArchive(root, "source-connector"), newestArchive(root, "sink-connector"));
    }

    public static Path commandLineArchive() {
        return newestArchive(root(), "cli");
    }

    /** Kafka's jars and their dependencies, with nothing of ours. */
    static String kafkaClasspath() {
        return recorded("kafka.classpath");
    }

    static Path postgresJar() {
        return Path.of(recorded("postgres.classpath"));
    }

    private static String recorded(String name) {
        Path file = root().resolve("local-cluster/target").resolve(name);
        return ClusterException.call("read " + file + ", which ./mvnw package writes", () -> Files.readString(file));
    }

    static Path newestArchive(Path root, String module) {
        Path target = root.resolve(module).resolve("target");
        return ClusterException.call("find the archive that ./mvnw package writes to " + target, () -> {
            try (Stream<Path> files = Files.list(target)) {
                return files.filter(file -> file.toString().endsWith(".zip"))
                        .max(Comparator.comparing(file -> file.toFile().lastModified()))
                        .orElseThrow(() -> new ClusterException(target + " has no archive. Run ./mvnw package."));
            }
        });
    }
}
