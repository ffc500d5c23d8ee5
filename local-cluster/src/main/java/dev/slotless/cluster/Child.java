package dev.slotless.cluster;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A process that logs to a file and does not outlive this JVM. */
final class Child {
    /** Its input ends when this JVM does, even by {@code kill -9}, which runs no shutdown hook. */
    private static final String WATCHDOG = "trap '' INT HUP TERM; read -r line; kill -s \"$1\" \"$2\"";

    private static final int GRACE_SECONDS = 30;

    private final String name;
    private final Path log;
    private final String killSignal;
    private final Process process;
    private final Process watchdog;

    Child(String name, ProcessBuilder command, Path log, String killSignal) throws IOException {
        this.name = name;
        this.log = log;
        this.killSignal = killSignal;
        process = command.redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(log.toFile()))
                .start();
        watchdog = shell(WATCHDOG, killSignal);
        var unused = process.onExit().thenRun(() -> watchdog.toHandle().destroyForcibly());
    }

    static Child started(@Nullable Child server, String name) {
        if (server == null) {
            throw new ClusterException(name + " has not been started");
        }
        return server;
    }

    long pid() {
        return process.pid();
    }

    boolean isAlive() {
        return process.isAlive();
    }

    void awaitSuccess() {
        Wait.until(name + " to finish (see " + log + ")", () -> !process.isAlive());
        if (process.exitValue() != 0) {
            throw exited();
        }
    }

    void awaitReady(BooleanSupplier ready) {
        Wait.until(name + " to start (see " + log + ")", () -> {
            if (!process.isAlive()) {
                throw exited();
            }
            return ready.getAsBoolean();
        });
    }

    /** Ends the process at once. */
    void kill() {
        stop(killSignal);
    }

    /** Does nothing if the process has ended. */
    void signal(String signal) {
        if (process.isAlive()) {
            ClusterException.run(
                    "signal " + name,
                    () -> shell("kill -s \"$1\" \"$2\"", signal).waitFor());
        }
    }

    /** Sends a signal and waits for the process to end, by force if it takes too long. */
    void stop(String signal) {
        ClusterException.run("stop " + name, () -> {
            signal(signal);
            if (!process.waitFor(GRACE_SECONDS, TimeUnit.SECONDS)) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                process.destroyForcibly().waitFor();
            }
            watchdog.toHandle().destroyForcibly();
            watchdog.waitFor();
        });
    }

    private Process shell(String script, String signal) throws IOException {
        return new ProcessBuilder("sh", "-c", script, "slotless", signal, Long.toString(process.pid()))
                .redirectErrorStream(true)
                .redirectOutput(Redirect.DISCARD)
                .start();
    }

    private ClusterException exited() {
        List<String> lines = read(log).lines().toList();
        return new ClusterException(name + " exited with status " + process.exitValue() + ". The end of " + log + ":\n"
                + String.join("\n", lines.subList(Math.max(0, lines.size() - 20), lines.size())));
    }

    /** Tolerates a character that is still being written. */
    static String read(Path log) {
        return ClusterException.call("read " + log, () -> new String(Files.readAllBytes(log), StandardCharsets.UTF_8));
    }
}
