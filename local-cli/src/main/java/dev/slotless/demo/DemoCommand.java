package dev.slotless.demo;

import dev.slotless.cli.terminal.CommandFailedException;
import dev.slotless.cli.terminal.Console;
import dev.slotless.cluster.Checkout;
import dev.slotless.cluster.ClusterException;
import dev.slotless.cluster.PostgresBinaries;
import dev.slotless.cluster.Workspace;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Runs the {@link Demo} and cleans up after it. */
@Command(name = "demo", description = "Copy a table through a local PostgreSQL, Kafka and Connect, and check the copy.")
public final class DemoCommand implements Callable<Integer> {
    private static final int INTERRUPTED = 130;

    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Option(names = "--keep", description = "Print how to reach the servers, and leave them running until Ctrl-C.")
    private boolean keep;

    @Option(
            names = "--postgres-bin",
            paramLabel = "DIR",
            description = "The bin directory of an installed PostgreSQL. Default: $" + PostgresBinaries.SETTING
                    + ", or else embedded binaries.")
    private @Nullable Path postgresBin;

    private volatile boolean exiting;

    @Override
    public Integer call() throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> exiting = true));
        Console console = new Console(spec.commandLine().getOut());
        PostgresBinaries binaries = postgresBin != null
                ? PostgresBinaries.installed(postgresBin)
                : console.step("Finding PostgreSQL", PostgresBinaries::configured);
        Path logs = Checkout.root()
                .resolve("target/demo-logs/" + ProcessHandle.current().pid());
        try (Workspace workspace = Workspace.create(logs);
                DemoStack stack = new DemoStack(workspace, binaries, console)) {
            new Demo(stack, console).run();
            if (keep) {
                console.section(
                        "The servers stay up until you press Ctrl-C", stack.directions() + "Logs         " + logs);
                new CountDownLatch(1).await();
            }
        } catch (ClusterException | CommandFailedException | IOException | SQLException e) {
            if (exiting) {
                // Ctrl-C took the servers away, which is no error.
                return INTERRUPTED;
            }
            throw new CommandFailedException(e.getMessage() + "\nThe servers' logs are in " + logs);
        }
        console.line("Stopped the servers and deleted their data.");
        return 0;
    }
}
