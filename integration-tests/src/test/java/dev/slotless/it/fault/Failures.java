package dev.slotless.it.fault;

import dev.slotless.cluster.LocalWorker;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Collects the connectors and tasks that fail. No fault of the run is a reason to. */
final class Failures {
    private static final String TASK_DIED = "Task threw an uncaught and unrecoverable exception";

    private final FaultCluster cluster;
    private final List<FaultPipeline> pipelines;
    private final Journal journal;
    private final List<String> reported = new ArrayList<>();

    Failures(FaultCluster cluster, List<FaultPipeline> pipelines, Journal journal) {
        this.cluster = cluster;
        this.pipelines = pipelines;
        this.journal = journal;
    }

    /** Notes what has failed, and restarts it so that the run can find more. */
    void check() {
        for (FaultPipeline pipeline : pipelines) {
            for (String connector : pipeline.connectors()) {
                cluster.client().status(connector).failure().ifPresent(trace -> {
                    reported.add(connector + ": " + trace);
                    journal.note("FAILED " + connector + ": " + trace);
                    cluster.ask(client -> client.restart(connector));
                    Delay.millis(1000);
                });
            }
        }
    }

    /** Stack traces, also from the workers' logs: a later fault may restart a task before its status is seen. */
    List<String> all() {
        Stream<String> logged = cluster.workers.stream()
                .map(LocalWorker::log)
                .flatMap(log -> Arrays.stream(log.split("\n(?=\\d\\d:\\d\\d:)", -1)))
                .filter(entry -> entry.contains(TASK_DIED));
        return Stream.concat(reported.stream(), logged).toList();
    }
}
