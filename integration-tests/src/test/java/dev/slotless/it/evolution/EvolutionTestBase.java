package dev.slotless.it.evolution;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.TestConnector;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;

/** A whole pipeline, and a user who does what the sink asks. */
abstract class EvolutionTestBase {
    static final String SWAP = "ALTER TABLE t RENAME a TO x; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME x TO b";

    final TestPipeline pipeline = TestPipeline.inProcess();
    final TestDatabase source = pipeline.source();
    final TestDatabase destination = pipeline.destination();
    final TestConnector sink = pipeline.sinkConnector();

    @AfterEach
    void closePipeline() {
        pipeline.close();
    }

    void startSink(String mode) {
        pipeline.startSink(Map.of("schema.evolution", mode));
    }

    /** Waits for the sink to stop, runs the statements in its message, restarts it, and returns them. */
    List<String> obey() {
        String script = sink.awaitFailure()
                .split("Run this in the destination:\n\n", 2)[1]
                .split("\n\n", 2)[0];
        destination.execute(script);
        sink.restart();
        return script.replace("\"", "").lines().toList();
    }

    void awaitSame(String columns, String table) {
        String query = "SELECT " + columns + " FROM " + table + " ORDER BY 1";
        pipeline.await(() -> assertThat(destination.rows(query)).isEqualTo(source.rows(query)));
    }

    static List<String> columns(TestDatabase database, String table) {
        return database.rows("""
                SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute
                WHERE attrelid = '%s'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum
                """.formatted(table));
    }
}
