package dev.slotless.it.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.TestConnector;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What holds for one source task holds for several, also for a table that one has handed to another. */
class TasksIT {
    private static final Map<String, String> TWO = Map.of("tasks.max", "2", "retention.ms", "0");

    @AutoClose
    private final TestPipeline pipeline = TestPipeline.inProcess();

    private final TestDatabase db = pipeline.source();
    private final TestConnector source = pipeline.sourceConnector();

    @BeforeEach
    void createTables() {
        pipeline.both("CREATE TABLE a (id int PRIMARY KEY)", "CREATE TABLE b (id int PRIMARY KEY)");
        db.execute("INSERT INTO a VALUES (1)", "INSERT INTO b VALUES (1)");
        pipeline.createTopic(pipeline.topic("a"), 1);
        pipeline.createTopic(pipeline.topic("b"), 1);
    }

    @Test
    void startingOverAndResettingOffsetsCoverEveryTask() {
        pipeline.startSink();
        pipeline.startSource();
        pipeline.awaitEqual("a", "b");
        pipeline.startSource(TWO);
        pipeline.await(() -> assertThat(source.log()).anyMatch(line -> line.contains("public.b over to task 1")));

        source.stop();
        source.resetOffsets();
        pipeline.destination().execute("TRUNCATE a, b");
        source.resume();
        pipeline.awaitEqual("a", "b");

        pipeline.destination().execute("INSERT INTO a VALUES (9)", "INSERT INTO b VALUES (9)");
        db.execute("SELECT slotless.start_over('" + source.name() + "')");
        pipeline.awaitEqual("a", "b");
    }

    @Test
    void theLogKeepsWhatAFormerTaskHasYetToPublishAndIsPrunedAfterIt() {
        pipeline.startSink();
        pipeline.startSource(TWO);
        pipeline.awaitEqual("a", "b");
        source.stop();
        db.execute("INSERT INTO a VALUES (2)", "INSERT INTO b VALUES (2)");

        pipeline.startSource(Map.of("retention.ms", "0"));

        pipeline.awaitEqual("a", "b");
        pipeline.await(() -> assertThat(db.rows("SELECT 1 FROM slotless.cdc_subscriptions WHERE from_window > 0"))
                .hasSize(1));
        db.execute("INSERT INTO b VALUES (3)");
        pipeline.awaitEqual("b");
        pipeline.await(
                () -> assertThat(db.rows("SELECT 1 FROM slotless.cdc_events")).isEmpty());
        assertThat(db.rows("SELECT events_held, open_gaps FROM slotless.connectors"))
                .containsExactly("0|0");
    }

    @Test
    void aSingleTopicHasOneTask() {
        pipeline.startStreaming(Map.of("tasks.max", "2", "topic.mode", "single"));

        assertThat(source.status().tasks()).hasSize(1);
    }
}
