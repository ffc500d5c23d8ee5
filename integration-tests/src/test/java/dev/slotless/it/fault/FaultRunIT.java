package dev.slotless.it.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.Wait;
import dev.slotless.cluster.Topics;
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
    private final List<Lane> lanes = new ArrayList<>();
    private final Rig rig = new Rig();

    @AfterEach
    void stopServers() throws Exception {
        lanes.forEach(Lane::close);
        rig.close();
    }

    /** Every wait in it has a limit of its own. */
    @Test
    @Timeout(value = 7, unit = TimeUnit.DAYS)
    void everyCommittedChangeIsAppliedOnceAndInOrderWhateverFails() {
        journal.note("%d faults from seed %d".formatted(FAULTS, SEED));
        rig.start();
        TestDatabase database = TestDatabase.create(rig.source);
        Failures failures = new Failures(rig, lanes, journal);
        try (Workload workload = new Workload(database, history, SEED);
                Link source = new Link(database)) {
            startLanes(database);
            Schedule schedule = new Schedule(rig, lanes, source, history, failures, journal);
            assertThat(schedule.await(() -> lanes.stream().allMatch(Lane::streamsLiveTables)))
                    .as("the sources have started")
                    .isTrue();
            workload.start();
            long firstEvent = awaitFirstEvent(source);

            verdict.assertThat(schedule.deal(FAULTS, random))
                    .as("both lanes got over every fault")
                    .isTrue();
            rig.awaitWorkers();
            workload.stop();

            assertThat(Oracle.differences(history, table -> Replica.rows(source, table)))
                    .as("the writers know what the source holds")
                    .isEmpty();
            schedule.await(() -> lanes.stream()
                    .allMatch(lane ->
                            Oracle.differences(history, lane.replica()::rows).isEmpty()));
            schedule.summarize();
            judgeDestinations();
            judgeEventLog(source);
            verdict.assertThat(schedule.await(() -> source.number(COUNT_EVENTS + " WHERE event_id <= ?", firstEvent) == 0))
                    .as("the run's first event has been pruned")
                    .isTrue();
            judgeFailures(failures.all());
        }
        verdict.assertAll();
    }

    private void startLanes(TestDatabase source) {
        try (Topics topics = new Topics(rig.broker.bootstrapServers())) {
            lanes.add(new Lane("rows", rig, source, topics));
            lanes.add(new Lane("transactions", rig, source, topics));
        }
        rig.awaitWorkers();
        lanes.forEach(lane -> lane.configureSource(random));
        lanes.forEach(lane -> lane.configureSink(random));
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
        for (Lane lane : lanes) {
            List<Finding> findings = Oracle.judge(history, lane.replica(), lane.keepsTransactionsWhole());
            List<Finding> first = findings.stream().limit(50).toList();
            journal.note("apply.mode=%s: %d findings".formatted(lane, findings.size()));
            first.forEach(finding -> journal.note(finding.toString()));
            verdict.assertThat(first).as("findings with apply.mode=%s", lane).isEmpty();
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
