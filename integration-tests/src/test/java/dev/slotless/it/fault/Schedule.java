package dev.slotless.it.fault;

import dev.slotless.cluster.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BooleanSupplier;

/** Deals the faults: some into a snapshot, some into the recovery from the one before, the rest into steady streaming. */
final class Schedule {
    /** Its own seed keeps a fault's choices the same, however those before it went. */
    private record Card(Fault fault, long seed) {}

    private static final Duration SNAPSHOT_START = Duration.ofSeconds(2);
    private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(2);

    private final FaultCluster cluster;
    private final List<FaultPipeline> pipelines;
    private final List<Reloads> reloads;
    private final History history;
    private final Failures failures;
    private final Journal journal;
    private final FaultInjector injector;
    private final Map<Fault, Integer> dealt = new EnumMap<>(Fault.class);
    private final Map<Fault, Integer> inSnapshots = new EnumMap<>(Fault.class);
    private Duration longestRecovery = Duration.ZERO;

    Schedule(
            FaultCluster cluster,
            List<FaultPipeline> pipelines,
            Link source,
            History history,
            Failures failures,
            Journal journal) {
        this.cluster = cluster;
        this.pipelines = pipelines;
        this.history = history;
        this.failures = failures;
        this.journal = journal;
        reloads = pipelines.stream()
                .map(pipeline -> new Reloads(pipeline, source, history))
                .toList();
        injector = new FaultInjector(cluster, pipelines, this::progress);
    }

    /** Returns false, early, if a pipeline has come to a standstill. */
    boolean deal(int count, Random random) {
        if (!awaitRecovery()) {
            return false;
        }
        List<Card> cards = new ArrayList<>();
        Fault.draw(count, random).forEach(fault -> cards.add(new Card(fault, random.nextLong())));
        for (int number = 1; number <= count && !journal.isAskedToStop(); number++) {
            Card card = takeNext(cards);
            Fault fault = card.fault();
            Random choices = new Random(card.seed());
            boolean overlap = choices.nextBoolean();
            chooseMoment(choices);
            boolean inSnapshot = reloads.stream().anyMatch(Reloads::isOwed);
            String what = injector.inflict(fault, choices);
            dealt.merge(fault, 1, Integer::sum);
            inSnapshots.merge(fault, inSnapshot ? 1 : 0, Integer::sum);
            journal.note("%d %s: %s%s".formatted(number, fault, what, inSnapshot ? ", in a snapshot" : ""));
            if (!overlap && !awaitRecovery()) {
                return false;
            }
        }
        return awaitRecovery() && await(() -> reloads.stream().allMatch(Reloads::isDone));
    }

    /** While a worker starts, faults that need it let others go first. */
    private Card takeNext(List<Card> cards) {
        Card next = cards.stream()
                .filter(card -> cluster.hasBothWorkers() || !card.fault().needsBothWorkers())
                .findFirst()
                .orElse(cards.get(0));
        if (next.fault().needsBothWorkers()) {
            cluster.awaitWorkers();
        }
        cards.remove(next);
        return next;
    }

    private void chooseMoment(Random choices) {
        WorkloadTable table = FaultInjector.pick(WorkloadTable.RELOADED, choices);
        boolean clear = choices.nextBoolean();
        int delay = choices.nextInt(300);
        List<Reloads> asked = choices.nextInt(5) < 2
                ? reloads.stream().filter(each -> each.request(table, clear)).toList()
                : List.of();
        if (asked.isEmpty()) {
            Delay.millis(delay);
        } else {
            journal.note("snapshot of " + table + (clear ? ", cleared first" : ""));
            Delay.until(SNAPSHOT_START, () -> asked.stream().anyMatch(Reloads::hasBegun));
        }
    }

    private BooleanSupplier progress() {
        long now = history.nextId();
        return () -> pipelines.stream().allMatch(pipeline -> pipeline.replica().hasPassed(now));
    }

    private boolean awaitRecovery() {
        long start = System.nanoTime();
        boolean recovered = await(progress());
        Duration taken = Duration.ofNanos(System.nanoTime() - start);
        if (taken.compareTo(longestRecovery) > 0) {
            longestRecovery = taken;
        }
        return recovered;
    }

    /** Returns whether the condition came true, and looks out for failures meanwhile. */
    boolean await(BooleanSupplier condition) {
        return Delay.until(Wait.PATIENCE, () -> {
            failures.check();
            return Delay.until(BETWEEN_CHECKS, condition);
        });
    }

    void summarize() {
        dealt.forEach((fault, count) ->
                journal.note("%-20s %4d, in a snapshot %4d".formatted(fault, count, inSnapshots.get(fault))));
        journal.note("%d snapshots arrived whole. The longest recovery took %d s"
                .formatted(reloads.stream().mapToInt(Reloads::completed).sum(), longestRecovery.toSeconds()));
    }
}
