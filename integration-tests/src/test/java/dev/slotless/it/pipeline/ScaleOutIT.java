package dev.slotless.it.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.ConnectorStatus;
import dev.slotless.cluster.LocalWorker;
import dev.slotless.cluster.ServerOptions;
import dev.slotless.it.harness.Disruptive;
import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Several source tasks on two workers, whose number and tables change under load. */
@Disruptive
class ScaleOutIT {
    private static final String TABLES_BY_TASK = """
            SELECT string_agg(table_name, ',' ORDER BY table_name)
            FROM slotless.cdc_subscriptions JOIN slotless.cdc_tables USING (table_id)
                JOIN slotless.cdc_readers USING (reader_id)
            WHERE state = 'streaming' AND from_window IS NOT NULL GROUP BY task ORDER BY task""";

    @AutoClose
    private final TestPipeline pipeline = new TestPipeline();

    private final TestDatabase source = pipeline.source();

    @Test
    void tablesMoveBetweenTasksWithNothingLostRepeatedOrTakenBack() {
        // Without a key, a row that is repeated or lost shows for good.
        pipeline.both(
                "CREATE TABLE first (id int PRIMARY KEY)",
                "CREATE TABLE t (id int PRIMARY KEY, version int NOT NULL)",
                "CREATE TABLE keyless (at timestamptz)",
                "CREATE TABLE quiet (id int PRIMARY KEY)",
                "CREATE TABLE late (id int PRIMARY KEY)");
        source.execute(
                "INSERT INTO t SELECT generate_series(1, 2000), 0",
                "INSERT INTO first VALUES (1)",
                "INSERT INTO quiet VALUES (1)",
                "INSERT INTO late VALUES (1)");
        pipeline.destination().execute(Churn.AUDIT);
        pipeline.createTopic(pipeline.topic("t"), 3);
        List.of("first", "keyless", "quiet", "late").forEach(table -> pipeline.createTopic(pipeline.topic(table), 1));
        pipeline.startSink(Map.of("tasks.max", "2"));
        pipeline.startStreaming(settings(1, "first|t|keyless|quiet"));
        // Only a stored offset keeps the next start from taking the snapshots again.
        pipeline.await(() -> assertThat(pipeline.sourceConnector()
                        .offsets()
                        .findPath("snapshots_done")
                        .asInt())
                .isEqualTo(4));

        LocalWorker second = Stack.newWorker("second", Stack.GROUP, ServerOptions.QUICK_START)
                .start();
        AtomicBoolean writing = new AtomicBoolean(true);
        CompletableFuture<Void> inserts = CompletableFuture.runAsync(
                () -> {
                    while (writing.get()) {
                        source.execute("INSERT INTO keyless VALUES (clock_timestamp())");
                    }
                },
                task -> new Thread(task).start());
        Churn churn = new Churn(source, 2000);
        try (churn) {
            change(4, "first|t|keyless|quiet", "first", "t", "keyless", "quiet");
            pipeline.await(() -> assertThat(workers()).hasSize(2));
            pipeline.await(() -> assertThat(connections()).isEqualTo("4"));

            change(3, "t|keyless|quiet|late", "late,t", "keyless", "quiet");
            change(1, "t|keyless|quiet|late", "keyless,late,quiet,t");
            pipeline.await(() -> assertThat(connections()).isEqualTo("1"));
            writing.set(false);
            inserts.join();
            pipeline.awaitEqual("keyless");
        } finally {
            writing.set(false);
            second.stop();
        }

        pipeline.awaitEqual("t", "keyless", "quiet", "late");
        assertThat(pipeline.destination().rows("SELECT what FROM faults LIMIT 5"))
                .isEmpty();
        // A snapshot would have healed a loss.
        assertThat(source.value("SELECT count(*) FROM slotless.cdc_snapshots")).isEqualTo("5");
        assertThat(pipeline.records(pipeline.topic("keyless")).stream()
                        .map(record -> record.source().path("stream").asText())
                        .distinct())
                .hasSize(3);
    }

    /** As users do it: with the tasks running. */
    private void change(int tasks, String tables, String... byTask) {
        pipeline.sourceConnector()
                .client()
                .put(
                        pipeline.sourceConnector().name(),
                        pipeline.sourceConnector().config(settings(tasks, tables)));
        pipeline.await(() -> assertThat(source.rows(TABLES_BY_TASK)).containsExactly(byTask));
        long published = published();
        pipeline.await(() -> assertThat(published()).isGreaterThan(published + 20));
    }

    private long published() {
        return Stack.topics()
                .endOffsets(List.of(pipeline.topic("keyless")))
                .values()
                .iterator()
                .next();
    }

    private static Map<String, String> settings(int tasks, String tables) {
        return Map.of(
                "tasks.max",
                Integer.toString(tasks),
                "table.include.list",
                "public.(" + tables + ")",
                "retention.ms",
                "0");
    }

    private List<String> workers() {
        return pipeline.sourceConnector().status().tasks().stream()
                .map(ConnectorStatus.Part::worker)
                .distinct()
                .toList();
    }

    private String connections() {
        return source.value("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'slotless "
                + pipeline.sourceConnector().name() + "'");
    }
}
