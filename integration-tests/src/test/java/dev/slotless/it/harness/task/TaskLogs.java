package dev.slotless.it.harness.task;

import dev.slotless.it.harness.Stack;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.slf4j.MDC;

/** What connectors log in this JVM, in a worker's layout. It also goes to {@code tasks.log}, beside the servers' logs. */
final class TaskLogs extends Handler {
    private static final String CONTEXT = "connector.context";
    private static final Map<Level, String> LEVELS = Map.of(Level.WARNING, "WARN", Level.SEVERE, "ERROR");

    /** Held, because a logger that nobody refers to loses its settings. */
    private static final Logger OURS = Logger.getLogger("dev.slotless");

    private static final TaskLogs INSTANCE = new TaskLogs();

    static {
        OURS.setLevel(Level.INFO);
        OURS.setUseParentHandlers(false);
        OURS.addHandler(INSTANCE);
    }

    private final List<String> firstLines = new ArrayList<>();
    private final PrintWriter file;

    private TaskLogs() {
        try {
            file = new PrintWriter(
                    Files.newBufferedWriter(Stack.WORKSPACE.logs().resolve("tasks.log")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Makes what this thread logs, and those that it starts, count as the connector's. */
    static void attribute(String connector, String part) {
        MDC.put(CONTEXT, "[" + connector + "|" + part + "] ");
    }

    static void endAttribution() {
        MDC.remove(CONTEXT);
    }

    static List<String> of(String connector) {
        String context = "[" + connector + "|";
        synchronized (INSTANCE) {
            return INSTANCE.firstLines.stream()
                    .filter(line -> line.contains(context))
                    .toList();
        }
    }

    @Override
    public synchronized void publish(LogRecord record) {
        String entry = "%tT.%<tL %s %s%s (%s)"
                .formatted(
                        LocalTime.ofInstant(record.getInstant(), ZoneOffset.UTC),
                        LEVELS.getOrDefault(record.getLevel(), "INFO"),
                        MDC.get(CONTEXT),
                        record.getMessage(),
                        record.getLoggerName());
        firstLines.add(entry.lines().findFirst().orElseThrow());
        file.println(entry);
        if (record.getThrown() != null) {
            record.getThrown().printStackTrace(file);
        }
        flush();
    }

    @Override
    public void flush() {
        file.flush();
    }

    @Override
    public void close() {
        file.close();
    }
}
