package dev.slotless.it.fault;

import dev.slotless.cluster.ConnectorStatus;
import dev.slotless.cluster.LocalPostgres;
import dev.slotless.cluster.LocalWorker;
import dev.slotless.cluster.Wait;
import dev.slotless.it.fault.Relay.Fate;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Makes faults happen. Each method returns what it did, without waiting for the connectors to get over it. */
final class FaultInjector {
    /** Well under the event log's retention. */
    private static final Duration LONGEST_FREEZE = Duration.ofSeconds(15);

    private static final Duration LONGEST_AIM = Duration.ofSeconds(3);

    private final FaultCluster cluster;
    private final List<FaultPipeline> pipelines;
    private final Supplier<BooleanSupplier> progress;

    /** {@code progress} gives a condition that holds once every pipeline has applied something written after the call. */
    FaultInjector(FaultCluster cluster, List<FaultPipeline> pipelines, Supplier<BooleanSupplier> progress) {
        this.cluster = cluster;
        this.pipelines = pipelines;
        this.progress = progress;
    }

    String inflict(Fault fault, Random random) {
        FaultPipeline pipeline = pick(pipelines, random);
        return switch (fault) {
            case WORKER_KILLED -> kill(pick(pipeline.connectors(), random));
            case WORKER_FROZEN -> freeze(pick(pipeline.connectors(), random));
            case BROKER_RESTARTED -> restartBroker(random.nextBoolean());
            case SOURCE_CRASHED -> crash(cluster.source);
            case DESTINATION_CRASHED -> crash(cluster.destination);
            case SOURCE_CUT -> cut(cluster.toSource, pick(List.of("next_window", "read_events", ""), random), random);
            case DESTINATION_CUT ->
                cut(cluster.toDestination, pick(List.of("COMMIT", "COMMIT", "INSERT"), random), random);
            case BROKER_CUT -> cut(cluster.toBroker, pick(List.of("connector-producer", ""), random), random);
            case REBALANCED -> rebalance(pick(pipeline.connectors(), random), random.nextBoolean());
            case RECONFIGURED -> reconfigure(pipeline, random);
        };
    }

    private String kill(String connector) {
        LocalWorker worker = hostOf(connector);
        worker.kill();
        cluster.startInBackground(worker);
        return "the worker of " + connector;
    }

    /** The worker wakes up when its tasks have successors, and at first does not know. */
    private String freeze(String connector) {
        LocalWorker worker = hostOf(connector);
        worker.freeze();
        try {
            boolean replaced = Delay.until(LONGEST_FREEZE, progress.get());
            return "the worker of " + connector + (replaced ? ", until it was replaced" : ", for the longest time");
        } finally {
            worker.thaw();
        }
    }

    private LocalWorker hostOf(String connector) {
        List<ConnectorStatus.Part> tasks = cluster.client().status(connector).tasks();
        String address = tasks.isEmpty() ? "" : tasks.get(0).worker();
        return cluster.workers.stream()
                .filter(worker -> worker.client().address().getAuthority().equals(address))
                .findFirst()
                .orElse(cluster.workers.get(0));
    }

    private String restartBroker(boolean orderly) {
        if (orderly) {
            cluster.broker.stop();
        } else {
            cluster.broker.kill();
        }
        cluster.broker.start();
        return orderly ? "after a shutdown" : "after kill -9";
    }

    private static String crash(LocalPostgres server) {
        server.crash();
        server.start();
        return "an immediate stop";
    }

    /** It counts only once a connection has been cut, if need be at another request. */
    private static String cut(Relay relay, String text, Random random) {
        Fate fate = pick(List.of(Fate.values()), random);
        int before = relay.cuts();
        if (!text.isEmpty() && Delay.until(LONGEST_AIM, () -> hasCut(relay, before, text, fate))) {
            return "at " + text + ", " + fate;
        }
        Wait.until("a request to cut", () -> hasCut(relay, before, "", fate));
        return "at any request, " + fate;
    }

    private static boolean hasCut(Relay relay, int before, String text, Fate fate) {
        if (relay.cuts() > before) {
            return true;
        }
        relay.cutAt(text, fate);
        return false;
    }

    /** Either way tasks leave their groups and join them again. */
    private String rebalance(String connector, boolean allTasks) {
        if (allTasks) {
            cluster.ask(client -> client.stop(connector));
            cluster.ask(client -> client.resume(connector));
            return connector + " stopped and resumed";
        }
        cluster.ask(client -> client.request("POST", "/connectors/" + connector + "/tasks/0/restart", null));
        return "a task of " + connector + " restarted";
    }

    private static String reconfigure(FaultPipeline pipeline, Random random) {
        if (random.nextBoolean()) {
            pipeline.configureSource(random);
            return pipeline.source();
        }
        pipeline.configureSink(random);
        return pipeline.sink();
    }

    static <T> T pick(List<T> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }
}
