package dev.slotless.bench;

import dev.slotless.cli.terminal.CommandFailedException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The CPU seconds that processes have used, from Linux's {@code /proc}. */
final class Cpu {
    private static final double TICKS_PER_SECOND = 100;

    private Cpu() {}

    static void requireProc() {
        if (!Files.isReadable(Path.of("/proc/self/schedstat"))) {
            throw new CommandFailedException(
                    "The benchmark reads CPU times from /proc/<pid>/schedstat, which this system lacks. Run it on Linux.");
        }
    }

    /** With its children, whether they still run or not. */
    static double ofTree(long pid) {
        List<Long> children = ProcessHandle.of(pid).stream()
                .flatMap(ProcessHandle::children)
                .map(ProcessHandle::pid)
                .toList();
        return (ticks(pid) + children.stream().mapToLong(Cpu::ticks).sum()) / TICKS_PER_SECOND;
    }

    /** To the nanosecond, for a process of one thread. */
    static double ofBackend(long pid) {
        try {
            String times = Files.readString(Path.of("/proc/" + pid + "/schedstat"));
            return Long.parseLong(times.substring(0, times.indexOf(' '))) / 1e9;
        } catch (IOException e) {
            throw new CommandFailedException("Could not read the CPU time of backend " + pid + ": " + e);
        }
    }

    private static long ticks(long pid) {
        String stat;
        try {
            stat = Files.readString(Path.of("/proc/" + pid + "/stat"));
        } catch (IOException ended) {
            return 0;
        }
        // After the name, fields 14 to 17 are the user and system time of the process and of its ended children.
        return Pattern.compile(" ")
                .splitAsStream(stat.substring(stat.lastIndexOf(')') + 2))
                .skip(11)
                .limit(4)
                .mapToLong(Long::parseLong)
                .sum();
    }
}
