package dev.slotless.it.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.Topics;
import dev.slotless.cluster.Wait;
import dev.slotless.it.harness.Matrix;
import dev.slotless.it.harness.TestDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Isolated;

/** The fault run, as {@code docs/fault-run.md} describes it. It runs alone because it needs the processors. */
@Isolated
@Tag(Matrix.ONCE)
class FaultRunIT {
    private static final int FAULTS = Integer.getInteger("it.faults", Fault.values().length);
    private static final long SEED = Long.getLong("it.seed", 1);
    private static final String COUNT_EVENTS = "SELECT count(*) FROM slotless.cdc_events";

    private final Journal journal = new Journal();
    private final History history = new History();
    private final Random random = new Random(SEED);
    private final SoftAssertions verdict = new SoftAssertions();
    private final List<FaultPipeline> pipelines = new ArrayList<>();
    private final FaultCluster cluster = new FaultCluster();

    @AfterEach
    void stopServers() throws Exception {
        pipelines.forEach(FaultPipeline::close);
        cluster.close();
    }

    /** Every wait in it has a limit of its own. */
    @Test
    @Timeout(value = 7, unit = TimeUnit.DAYS)
    void everyCommittedChangeIsAppliedOnceAndInOrderWhateverFails() {
        journal.note("%d faults from seed %d".formatted(FAULTS, SEED));
        cluster.start();
        TestDatabase database = TestDatabase.create(cluster.source);
        Failures failures = new Failures(cluster, pipelines, journal);
        try (Workload workload = new Workload(database, history, SEED);
                Link source = new Link(database)) {
            startPipelines(database);
            Schedule schedule = new Schedule(cluster, pipelines, source, history, failures, journal);
            assertThat(schedule.await(() -> pipelines.stream().allMatch(FaultPipeline::streamsLiveTables)))
                    .as("the sources have started")
                    .isTrue();
            workload.start();
            long start = System.nanoTime();
            long firstEvent = awaitFirstEvent(source);

            verdict.assertThat(schedule.deal(FAULTS, random))
                    .as("both pipelines got over every fault")
                    .isTrue();
            cluster.awaitWorkers();
            workload.stop();

            assertThat(Oracle.differences(history, table -> Replica.rows(source, table)))
                    .as("the writers know what the source holds")
                    .isEmpty();
            schedule.await(() -> pipelines.stream()
                    .allMatch(pipeline -> Oracle.differences(history, pipeline.replica()::rows)
                            .isEmpty()));
            schedule.summarize();
            judgeDestinations();
            judgeEventLog(source);
            // A long run has pruned by now. A short one would idle until its retention is over.
            if (Duration.ofNanos(System.nanoTime() - start).compareTo(FaultPipeline.RETENTION.multipliedBy(3)) < 0) {
                pipelines.forEach(FaultPipeline::endRetention);
            }
            verdict.assertThat(
                            schedule.await(() -> source.number(COUNT_EVENTS + " WHERE event_id <= ?", firstEvent) == 0))
                    .as("the run's first event has been pruned")
                    .isTrue();
            judgeFailures(failures.all());
        }
        verdict.assertAll();
    }

    private void startPipelines(TestDatabase source) {
        try (Topics topics = new Topics(cluster.broker.bootstrapServers())) {
            pipelines.add(new FaultPipeline("rows", cluster, source, topics));
            pipelines.add(new FaultPipeline("transactions", cluster, source, topics));
        }
        cluster.awaitWorkers();
        pipelines.forEach(pipeline -> pipeline.configureSource(random));
        pipelines.forEach(pipeline -> pipeline.configureSink(random));
    }

    private static long awaitFirstEvent(Link source) {
        Wait.until("the first event", () -> source.number(COUNT_EVENTS) > 0);
        return source.number("SELECT min(event_id) FROM slotless.cdc_events");
    }

    private void judgeDestinations() {
        List<List<RowVersion>> transactions = history.transactions();
        journal.note("%d transactions with %d changes were committed"
                .formatted(
                        transactions.size(),
                        transactions.stream().mapToInt(List::size).sum()));
        for (FaultPipeline pipeline : pipelines) {
            List<Finding> findings = Oracle.judge(history, pipeline.replica(), pipeline.keepsTransactionsWhole());
            List<Finding> first = findings.stream().limit(50).toList();
            journal.note("apply.mode=%s: %d findings".formatted(pipeline, findings.size()));
            first.forEach(finding -> journal.note(finding.toString()));
            verdict.assertThat(first)
                    .as("findings with apply.mode=%s", pipeline)
                    .isEmpty();
        }
    }

    private void judgeEventLog(Link source) {
        List<String> gaps = source.list("SELECT g::text FROM slotless.cdc_gaps g", row -> row.getString(1));
        long events = source.number(COUNT_EVENTS);
        journal.note("%d gaps were recorded, and the log still has %d events".formatted(gaps.size(), events));
        verdict.assertThat(gaps).as("recorded gaps").isEmpty();
    }

    private void judgeFailures(List<String> traces) {
        journal.note("%d connectors or tasks failed".formatted(traces.size()));
        traces.forEach(journal::note);
        verdict.assertThat(traces).as("failed connectors and tasks").isEmpty();
    }
}
