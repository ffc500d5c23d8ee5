package dev.slotless.it.continuity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Space comes back with nobody's help. Vacuum has no part in it. */
class LogSizeIT extends OwnServers {
    private static final int ROUNDS = 5;
    private static final int EVENTS_PER_ROUND = Integer.getInteger("it.log.events", 25_000) / ROUNDS;

    @Test
    void underSteadyLoadTheLogsSizeLevelsOff() {
        TestDatabase db = createOn(Stack.newPostgres(Stack.uniqueName("pruned")));
        db.asSuperuser().execute("ALTER SYSTEM SET autovacuum = off", "SELECT pg_reload_conf()");
        Map<String, String> settings = db.sourceConnection();
        settings.putAll(Map.of(
                "retention.ms", "0",
                "value.converter", "org.apache.kafka.connect.json.JsonConverter",
                "value.converter.schemas.enable", "false",
                "producer.override.compression.type", "lz4"));
        pipeline.startStreaming(settings);

        List<Long> sizes = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            int first = 2 + round * EVENTS_PER_ROUND;
            db.execute("INSERT INTO t SELECT generate_series(%s, %s)".formatted(first, first + EVENTS_PER_ROUND - 1));
            sizes.add(Long.parseLong(db.value("SELECT slotless.log_bytes()")));
            pipeline.await(() -> assertThat(db.value("SELECT slotless.log_bytes() < 100000"))
                    .as("pruned")
                    .isEqualTo("t"));
        }

        assertThat(sizes.get(ROUNDS - 1)).as("%s", sizes).isLessThan(sizes.get(0) * 2);
    }
}
