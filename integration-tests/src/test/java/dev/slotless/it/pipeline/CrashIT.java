package dev.slotless.it.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.slotless.it.harness.Disruptive;
import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

@Disruptive
class CrashIT {
    /** The full size of 1,000,000 takes minutes, and so is left to {@code -Dit.snapshot.rows}. */
    private static final int ROWS = Integer.getInteger("it.snapshot.rows", 40_000);

    private static final String DIGEST = "SELECT count(*), sum(hashtext(t::text)) FROM t";

    @AutoClose
    private final TestPipeline pipeline = new TestPipeline();

    private final TestDatabase source = pipeline.source();

    @Test
    void aWorkerKilledInASnapshotAndAgainWhileStreamingTakesNoRowBack() {
        pipeline.both("CREATE TABLE t (id int PRIMARY KEY, version int NOT NULL)");
        source.execute("INSERT INTO t SELECT generate_series(1, " + ROWS + "), 0", "ANALYZE t");
        pipeline.destination().execute(Churn.AUDIT);
        pipeline.createTopic(pipeline.topic("t"), 3);

        Churn churn = new Churn(source, ROWS);
        try (churn) {
            pipeline.startSink(Map.of("tasks.max", "2"));
            pipeline.startSource(Map.of("snapshot.fetch.size", "1000", "max.batch.size", "500"));
            awaitPublished(ROWS * 6L / 10);
            Stack.worker().kill();
            long published = published();
            assertThat(published).as("records at the kill").isLessThan(ROWS);
            Stack.worker().start();

            awaitSnapshotDone();
            // Starting over would have added all the rows again.
            assertThat(published() - published).isLessThan(ROWS);
            assertThat(pipeline.sourceConnector().log())
                    .anyMatch(line -> line.matches(".*t: \\d+ of about \\d+ rows.*"));

            awaitPublished(published() + 500);
            Stack.worker().kill();
            Stack.worker().start();
            awaitPublished(published() + 500);
        }

        pipeline.awaitRows(DIGEST, source.value(DIGEST));
        pipeline.awaitNoLag();
        assertThat(pipeline.destination().rows("SELECT what FROM faults LIMIT 5"))
                .isEmpty();
    }

    @Test
    void bothConnectorsCarryOnAfterTheSourceDatabaseCrashes() {
        pipeline.both("CREATE TABLE t (id int PRIMARY KEY)");
        source.execute("INSERT INTO t VALUES (1)");
        pipeline.startSource();
        pipeline.startSink();
        pipeline.awaitEqual("t");

        source.execute("INSERT INTO t VALUES (2)");
        source.server().crash();
        pipeline.await(() -> assertThat(pipeline.sourceConnector().log()).anyMatch(line -> line.contains("attempt 2")));
        source.server().start();
        source.execute("INSERT INTO t VALUES (3)");

        pipeline.awaitRows("SELECT id FROM t ORDER BY id", "1", "2", "3");
        assertThat(pipeline.records(pipeline.topic("t"))).hasSize(3);
    }

    private long published() {
        return Stack.topics().endOffsets(List.of(pipeline.topic("t"))).values().stream()
                .mapToLong(Long::longValue)
                .sum();
    }

    /** In steps, so that the timeout applies to a standstill and not to the size. */
    private void awaitPublished(long count) {
        while (published() < count) {
            long step = Math.min(count, published() + 20_000);
            pipeline.await(() -> assertThat(published()).isGreaterThanOrEqualTo(step));
        }
    }

    private void awaitSnapshotDone() {
        while (offset().path("snapshots_done").asLong() == 0) {
            JsonNode before = offset();
            pipeline.await(() -> assertThat(offset()).isNotEqualTo(before));
        }
    }

    private JsonNode offset() {
        return pipeline.sourceConnector().offsets().findPath("offset");
    }
}
