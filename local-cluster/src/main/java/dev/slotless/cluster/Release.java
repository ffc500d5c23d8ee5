package dev.slotless.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The last release's archives, built from git history, for the upgrade test and the benchmark. */
public final class Release {
    private static final int NO_HISTORY = 3;

    private final Path root;

    private Release(Path root) {
        this.root = root;
    }

    /** Builds it unless that was done before. Empty if the checkout has no git history. */
    public static synchronized Optional<Release> build() {
        Path script = Checkout.root().resolve(".ci/build-release");
        return ClusterException.call("run " + script, () -> {
            Process process = new ProcessBuilder(script.toString())
                    .redirectErrorStream(true)
                    .start();
            List<String> output = process.inputReader(UTF_8).lines().toList();
            return switch (process.waitFor()) {
                case 0 -> Optional.of(new Release(Path.of(output.get(output.size() - 1))));
                case NO_HISTORY -> Optional.empty();
                default -> throw new ClusterException(script + " failed:\n" + String.join("\n", output));
            };
        });
    }

    /** The source's archive, then the sink's. */
    public List<Path> pluginArchives() {
        return Checkout.pluginArchives(root);
    }

    public Path commandLineArchive() {
        return Checkout.newestArchive(root, "cli");
    }
}
