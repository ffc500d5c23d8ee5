package dev.slotless.it.fault;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.slotless.it.harness.Stack;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalTime;
import java.time.ZoneOffset;

/** What the run did and when, on the console and beside the servers' logs. */
final class Journal {
    private final Path file = Stack.WORKSPACE.logs().resolve("fault-run.log");

    /** A file named {@code stop} beside the journal ends a long run early, with a verdict. */
    boolean isAskedToStop() {
        return Files.exists(file.resolveSibling("stop"));
    }

    void note(String text) {
        String line = "%tT.%<tL %s%n".formatted(LocalTime.now(ZoneOffset.UTC), text);
        System.out.print(line);
        try {
            Files.writeString(file, line, CREATE, APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
