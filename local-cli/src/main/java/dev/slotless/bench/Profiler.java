package dev.slotless.bench;

import dev.slotless.cli.terminal.CommandFailedException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Records the worker with Java Flight Recorder, or without a file does nothing. */
record Profiler(long pid, @Nullable Path file) {
    static final Profiler NONE = new Profiler(0, null);

    <T> T during(Supplier<T> work) {
        if (file == null) {
            return work.get();
        }
        jcmd("JFR.start", "name=bench", "settings=profile");
        try {
            return work.get();
        } finally {
            jcmd("JFR.stop", "name=bench", "filename=\"" + file + "\"");
        }
    }

    private void jcmd(String... arguments) {
        Path jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd");
        List<String> command = new ArrayList<>(List.of(jcmd.toString(), Long.toString(pid)));
        command.addAll(List.of(arguments));
        try {
            Programs.run(command, "jcmd " + arguments[0] + " failed");
        } catch (IOException e) {
            throw new CommandFailedException("--profile needs a JDK's " + jcmd + ": " + e.getMessage());
        }
    }
}
