package dev.slotless.it.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.Checkout;
import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.it.harness.TopicRecord;
import java.nio.file.Files;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The main job, from one database through Kafka to another. */
class EmployeesIT {
    @AutoClose
    private final TestPipeline pipeline = new TestPipeline();

    private final TestDatabase source = pipeline.source();

    @Test
    void eightEventsInSmallBatchesArriveOnceAcrossRestarts() throws Exception {
        source.execute(
                Files.readString(Checkout.root().resolve("sql/example-source.sql")),
                "TRUNCATE employees RESTART IDENTITY");
        pipeline.destination().execute(Files.readString(Checkout.root().resolve("sql/example-destination.sql")));
        pipeline.startStreaming(Map.of("max.batch.size", "4", "database.password", "${env:DB_PASSWORD}"));
        pipeline.startSink(Map.of("batch.size", "3"));

        source.execute(
                "INSERT INTO employees (name, salary) SELECT 'e' || g, g + 0.10 FROM generate_series(1, 5) g",
                "UPDATE employees SET department = 'Sales', salary = NULL WHERE id IN (1, 2)",
                "DELETE FROM employees WHERE id = 3");
        pipeline.awaitEqual("employees");

        pipeline.sourceConnector().restart();
        source.execute("UPDATE employees SET id = 20 WHERE id = 2");
        pipeline.awaitRows("SELECT id FROM employees ORDER BY id", "1", "4", "5", "20");

        pipeline.sinkConnector().restart();
        source.execute("UPDATE employees SET salary = 99999999.99 WHERE id = 4");
        pipeline.awaitEqual("employees");
        pipeline.awaitNoLag();

        assertThat(pipeline.records(pipeline.topic("employees")))
                .extracting(TopicRecord::op)
                .containsExactly("c", "c", "c", "c", "c", "u", "u", "d", "tombstone", "d", "tombstone", "c", "u");
        assertThat(Stack.worker().log()).doesNotContain(Stack.PASSWORD);
    }

    @Test
    void awkwardValuesAndAnApplicationsOwnTriggerLeaveBothSidesEqual() {
        pipeline.both("""
                CREATE TABLE j (id int PRIMARY KEY, d json, p point, v text);
                CREATE TABLE counted (id int PRIMARY KEY, v text, edits int DEFAULT 0)""");
        source.execute("""
                CREATE FUNCTION count_edit() RETURNS trigger LANGUAGE plpgsql AS
                    'BEGIN UPDATE counted SET edits = edits + 1 WHERE id = NEW.id; RETURN NULL; END';
                CREATE TRIGGER a_count AFTER INSERT OR UPDATE OF v ON counted
                    FOR EACH ROW EXECUTE FUNCTION count_edit()""");
        pipeline.startStreaming(Map.of());
        pipeline.startSink();

        source.execute(
                "INSERT INTO j VALUES (1, '{\"a\":\"\\u0000\"}', '(1,2)', repeat('x', 100000))",
                "UPDATE j SET p = '(3,4)'",
                "INSERT INTO counted VALUES (1, 'a'), (2, 'a')",
                "UPDATE counted SET v = 'b'");

        pipeline.awaitRecords(pipeline.topic("counted"), 8);
        pipeline.awaitNoLag();
        pipeline.awaitEqual("j", "counted");
        assertThat(pipeline.destination().rows("SELECT v, edits FROM counted")).containsExactly("b|2", "b|2");
    }
}
