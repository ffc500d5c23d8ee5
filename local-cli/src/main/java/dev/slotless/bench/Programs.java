package dev.slotless.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.slotless.cli.terminal.CommandFailedException;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Runs a program to its end. */
final class Programs {
    private Programs() {}

    /** Returns its standard output. Unless it exits with 0, fails with the complaint and all that it printed. */
    static String run(List<String> command, String complaint) throws IOException {
        Process process = new ProcessBuilder(command).start();
        CompletableFuture<String> errors = CompletableFuture.supplyAsync(() -> text(process.errorReader(UTF_8)));
        String output = text(process.inputReader(UTF_8));
        if (process.onExit().join().exitValue() != 0) {
            throw new CommandFailedException(complaint + ": " + errors.join() + output);
        }
        return output;
    }

    private static String text(BufferedReader reader) {
        return reader.lines().map(line -> line + "\n").collect(joining());
    }
}
