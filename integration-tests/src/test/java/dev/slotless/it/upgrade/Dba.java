package dev.slotless.it.upgrade;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.slotless.cluster.Release;
import dev.slotless.it.capture.DbaScript;
import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.it.operations.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Installs a pipeline's capture with the script that a version's own command line prints. */
final class Dba {
    private final Path releasedCommandLine;

    Dba(Release release) {
        releasedCommandLine = Stack.WORKSPACE.unpackCommandLine("released-cli", release.commandLineArchive());
    }

    /** Returns the settings with a role that has only what the script grants. */
    Map<String, String> installRelease(TestPipeline pipeline, Map<String, String> settings) throws IOException {
        Map<String, String> granted = new HashMap<>(settings);
        granted.putAll(pipeline.source().asNewRole().sourceConnection());
        run(pipeline, Run.command(releasedCommandLine, arguments(pipeline, granted)));
        return granted;
    }

    void upgrade(TestPipeline pipeline, Map<String, String> settings) throws IOException {
        run(pipeline, Run.command(arguments(pipeline, settings)));
    }

    private static List<String> arguments(TestPipeline pipeline, Map<String, String> settings) throws IOException {
        Path file = Stack.WORKSPACE.directory(Stack.uniqueName("config")).resolve("source.json");
        new ObjectMapper().writeValue(file.toFile(), pipeline.sourceConnector().config(settings));
        return List.of("sql", "install", "--config", file.toString());
    }

    private static void run(TestPipeline pipeline, ProcessBuilder command) {
        DbaScript.run(pipeline.source(), Run.of(command).exits(0).out());
    }
}
