package dev.slotless.bench;

import dev.slotless.cli.terminal.CommandFailedException;
import dev.slotless.cli.terminal.Console;
import dev.slotless.cluster.Checkout;
import dev.slotless.cluster.ClusterException;
import dev.slotless.cluster.Workspace;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** Takes the chosen measures in turn, and reports each as it ends. */
@Command(
        name = "bench",
        description = "Measure Slotless beside its last release, Debezium and logical replication on a local cluster.",
        sortOptions = false)
public final class BenchCommand implements Callable<Integer> {
    private static final int INTERRUPTED = 130;

    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Mixin
    private Options options = new Options();

    private volatile boolean exiting;

    @Override
    public Integer call() {
        Plan plan = options.plan(spec.commandLine());
        Cpu.requireProc();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> exiting = true));
        Console console = new Console(spec.commandLine().getOut());
        Path logs = Checkout.root()
                .resolve("target/bench-logs/" + ProcessHandle.current().pid());
        ResultPrinter report = new ResultPrinter(console);
        try (Workspace workspace = Workspace.create(logs);
                Testbed testbed = new Testbed(workspace, console, plan.profile())) {
            console.section("Machine", Machine.describe(testbed));
            Rounds rounds = new Rounds(plan, testbed, console);
            for (Measure measure : plan.measures()) {
                console.line("\n" + measure.title);
                Results results = new Results();
                try {
                    rounds.take(measure, results);
                } catch (ClusterException | CommandFailedException e) {
                    if (exiting) {
                        // Ctrl-C took the servers away, which is no error.
                        return INTERRUPTED;
                    }
                    report.fail(measure, String.valueOf(e.getMessage()));
                }
                report.add(measure, results);
            }
        }
        report.summarize(plan.scale());
        console.line("\nThe servers' logs" + (plan.profile() ? " and the profiles" : "") + " are in " + logs);
        return report.hasFailures() ? 1 : 0;
    }
}
