package dev.slotless.it.operations;

import dev.slotless.it.harness.Stack;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Lets commands start from a class-data archive that an earlier one has left, since loading classes is half of a run.
 * The option comes from a stand-in for {@code java}: one from the environment would be announced on standard error.
 */
final class SharedClasses {
    private static final Path HOME = Stack.WORKSPACE.directory("shared-classes");
    private static final Path ARCHIVE = HOME.resolve("classes.jsa");

    /** Such an archive builds on the JDK's own, which not every JDK has. */
    private static final AtomicBoolean MAY_RECORD =
            new AtomicBoolean(System.getProperty("java.vm.info").contains("sharing"));

    static {
        try {
            Path java = Files.createDirectory(HOME.resolve("bin")).resolve("java");
            Files.writeString(java, "#!/bin/sh\nexec \"$REAL_JAVA\" -Xlog:disable \"$ARCHIVE_OPTION\" \"$@\"\n");
            Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private SharedClasses() {}

    static ProcessBuilder use(ProcessBuilder command) {
        return Files.exists(ARCHIVE) ? with(command, "-XX:SharedArchiveFile=" + ARCHIVE) : command;
    }

    /** Runs a command. The first one leaves the archive. */
    static Run record(ProcessBuilder command) {
        if (!MAY_RECORD.getAndSet(false)) {
            return Run.of(command);
        }
        Path partial = HOME.resolve("partial.jsa");
        Run run = Run.of(with(command, "-XX:ArchiveClassesAtExit=" + partial));
        try {
            Files.move(partial, ARCHIVE);
        } catch (IOException e) {
            throw new UncheckedIOException("The command left no class-data archive: " + run, e);
        }
        return run;
    }

    private static ProcessBuilder with(ProcessBuilder command, String option) {
        command.environment().put("JAVA_HOME", HOME.toString());
        command.environment().put("REAL_JAVA", System.getProperty("java.home") + "/bin/java");
        command.environment().put("ARCHIVE_OPTION", option);
        return command;
    }
}
