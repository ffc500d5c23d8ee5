package dev.slotless.bench;

import dev.slotless.cli.terminal.CommandFailedException;
import dev.slotless.cluster.Release;
import dev.slotless.cluster.Workspace;
import dev.slotless.record.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The last release's own {@code slotless}, which prints that version's SQL. */
final class ReleasedCommandLine {
    private final Path script;
    private final Path config;

    ReleasedCommandLine(Workspace workspace, Release release) {
        script = workspace.unpackCommandLine("release", release.commandLineArchive());
        config = workspace.directory("release-config").resolve("source.json");
    }

    String installScript(Map<String, String> settings) {
        try {
            Files.writeString(config, Json.write(settings));
            return Programs.run(
                    List.of("sh", script.toString(), "sql", "install", "--config", config.toString()),
                    "The release printed no script");
        } catch (IOException e) {
            throw new CommandFailedException("Could not run the release's command line: " + e.getMessage());
        }
    }
}
