package dev.slotless.local;

import dev.slotless.bench.BenchCommand;
import dev.slotless.cli.Slotless;
import dev.slotless.cli.terminal.CommandFailedException;
import dev.slotless.cluster.ClusterException;
import dev.slotless.demo.DemoCommand;
import picocli.CommandLine;
import picocli.CommandLine.IExecutionExceptionHandler;

/** Adds the commands that start a local cluster, which only a checkout can, to those of {@link Slotless}. */
public final class LocalSlotless {
    private LocalSlotless() {}

    public static void main(String[] arguments) {
        CommandLine commands = Slotless.commandLine(new DemoCommand(), new BenchCommand());
        IExecutionExceptionHandler report = commands.getExecutionExceptionHandler();
        commands.setExecutionExceptionHandler((e, command, parsed) -> report.handleExecutionException(
                e instanceof ClusterException ? new CommandFailedException(String.valueOf(e.getMessage())) : e,
                command,
                parsed));
        Slotless.run(commands, arguments);
    }
}
