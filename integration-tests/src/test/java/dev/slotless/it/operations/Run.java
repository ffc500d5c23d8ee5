package dev.slotless.it.operations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.slotless.cluster.Checkout;
import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestPipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A program that has ended. */
public record Run(int exit, String out, String err) {
    /** Unpacked outside the checkout, as a user has it. */
    private static final class Archive {
        static final Path SCRIPT = Stack.WORKSPACE.unpackCommandLine("cli", Checkout.commandLineArchive());
    }

    /** A command of the archive, on a pipeline's connectors. */
    public static Run slotless(TestPipeline pipeline, String... arguments) {
        return SharedClasses.record(command(pipeline, arguments));
    }

    static ProcessBuilder command(TestPipeline pipeline, String... arguments) {
        List<String> all = new ArrayList<>(List.of(arguments));
        all.addAll(List.of(
                "--connect",
                pipeline.sourceConnector().client().address().toString(),
                "--source",
                pipeline.sourceConnector().name(),
                "--sink",
                pipeline.sinkConnector().name()));
        return command(all);
    }

    public static ProcessBuilder command(List<String> arguments) {
        return SharedClasses.use(command(Archive.SCRIPT, arguments));
    }

    public static ProcessBuilder command(Path script, List<String> arguments) {
        ProcessBuilder command = new ProcessBuilder("sh", script.toString())
                .directory(script.getParent().toFile());
        command.command().addAll(arguments);
        command.environment().put("JAVA_HOME", System.getProperty("java.home"));
        command.environment().keySet().removeAll(List.of("DB_PASSWORD", "JAVA_TOOL_OPTIONS"));
        return command;
    }

    public static Run of(ProcessBuilder command) {
        try {
            Path errors = Files.createTempFile(Stack.WORKSPACE.logs(), "run", ".err");
            Process process = command.redirectError(errors.toFile()).start();
            String out = new String(process.getInputStream().readAllBytes(), UTF_8);
            Run run = new Run(process.waitFor(), out, Files.readString(errors));
            Files.delete(errors);
            return run;
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public Run exits(int expected) {
        assertThat(exit).as("the exit code after:%n%s%s", err, out).isEqualTo(expected);
        return this;
    }

    JsonNode json() {
        try {
            return new ObjectMapper().readTree(out);
        } catch (IOException e) {
            throw new AssertionError("Not JSON: " + out, e);
        }
    }
}
