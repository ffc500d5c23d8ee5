package dev.slotless.bench;

import static java.util.stream.Collectors.joining;

import dev.slotless.cli.terminal.CommandFailure;
import java.io.IOException;
import java.util.List;

/** Runs a program to its end. */
final class Programs {
    private Programs() {}

    /** Unless it exits with 0, fails with the complaint and all that it printed. */
    static void run(List<String> command, String complaint) throws IOException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = process.inputReader().lines().collect(joining("\n"));
        if (process.onExit().join().exitValue() != 0) {
            throw new CommandFailure(complaint + ": " + output);
        }
    }
}
