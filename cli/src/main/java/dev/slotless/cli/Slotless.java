package dev.slotless.cli;

import dev.slotless.config.Version;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The entry point. Exits with 0 on success, 1 on failure and 2 on a wrong command line. */
@Command(
        name = "slotless",
        description = "Change data capture for PostgreSQL on Kafka Connect, without a replication slot.",
        mixinStandardHelpOptions = true,
        versionProvider = Slotless.Release.class,
        scope = ScopeType.INHERIT,
        subcommands = {SqlCommand.class})
public final class Slotless {
    private Slotless() {}

    public static void main(String[] arguments) {
        run(commandLine(), arguments);
    }

    /** Runs the command that the arguments name, and exits. */
    public static void run(CommandLine commands, String[] arguments) {
        // A script must keep its table names whatever the locale is.
        PrintWriter out = new PrintWriter(new FileOutputStream(FileDescriptor.out), true, StandardCharsets.UTF_8);
        System.exit(commands.setOut(out).execute(arguments));
    }

    /** This module's commands, and any further ones. */
    public static CommandLine commandLine(Object... further) {
        CommandLine commands = new CommandLine(new Slotless());
        for (Object command : further) {
            commands.addSubcommand(command);
        }
        return commands.setExecutionExceptionHandler(Slotless::report);
    }

    /** Only a bug deserves a stack trace. */
    private static int report(Exception e, CommandLine command, ParseResult parsed) throws Exception {
        if (!(e instanceof CommandFailure)) {
            throw e;
        }
        command.getErr().println("slotless: " + e.getMessage());
        return 1;
    }

    static final class Release implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"slotless " + Version.CURRENT};
        }
    }
}
