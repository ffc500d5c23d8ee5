package dev.slotless.it.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.it.harness.TopicRecord;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SnapshotIT {
    @AutoClose
    private final TestPipeline pipeline = TestPipeline.inProcess();

    private final TestDatabase db = pipeline.source();

    @BeforeEach
    void createTables() {
        db.execute("""
                CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a SELECT generate_series(1, 4);
                CREATE TABLE b (id int PRIMARY KEY); INSERT INTO b SELECT generate_series(1, 2);
                CREATE TABLE c (id int PRIMARY KEY)""");
    }

    private List<String> awaitKeys(String table, int count) {
        return pipeline.awaitRecords(pipeline.topic(table), count).stream()
                .map(record -> record.op() + record.key().path("id"))
                .toList();
    }

    @Test
    void chunksCoverEveryRowOnceAndMarkTheEnd() {
        pipeline.startSource(Map.of("snapshot.fetch.size", "2", "topic.mode", " Single "));
        pipeline.awaitRecords(pipeline.name() + ".changes", 6);
        db.execute("INSERT INTO c VALUES (9)");

        assertThat(pipeline.awaitRecords(pipeline.name() + ".changes", 7))
                .extracting(SnapshotIT::describe)
                .containsExactly(
                        "a1 first loading",
                        "a2 true tx_end,window_end,loading",
                        "a3 true loading",
                        "a4 last_in_data_collection tx_end,window_end,loading",
                        "b1 first_in_data_collection loading",
                        "b2 last tx_end,window_end,loading,loaded",
                        "c9 false tx_end,window_end");
    }

    private static String describe(TopicRecord record) {
        return record.source().path("table").asText() + record.key().path("id") + " "
                + record.source().path("snapshot").asText() + " "
                + record.source().path("marks").asText();
    }

    @Test
    void noDataOnlyStreams() {
        pipeline.startStreaming(Map.of("snapshot.mode", "NO_DATA"));
        db.execute("INSERT INTO a VALUES (9)");

        assertThat(awaitKeys("a", 1)).containsExactly("c9");
    }

    @Test
    void initialOnlyInstallsNoTriggerAndPublishesOnce() {
        pipeline.startSource(Map.of("snapshot.mode", "initial_only", "table.include.list", "public.a"));
        awaitKeys("a", 4);
        db.execute("INSERT INTO a VALUES (9)");
        pipeline.startSource(Map.of("snapshot.mode", "initial_only", "table.include.list", "public.a,public.b"));
        awaitKeys("b", 2);

        assertThat(awaitKeys("a", 4)).containsExactly("r1", "r2", "r3", "r4");
        assertThat(db.rows("SELECT tgname FROM pg_trigger WHERE NOT tgisinternal"))
                .isEmpty();
    }

    @Test
    void aTableAddedToTheListIsSnapshottedAlone() {
        pipeline.startSource(Map.of("table.include.list", "public.a"));
        awaitKeys("a", 4);
        pipeline.startSource(Map.of("table.include.list", " PUBLIC.A , public.b ,"));
        assertThat(awaitKeys("b", 2)).containsExactly("r1", "r2");
        db.execute("INSERT INTO a VALUES (9)");

        assertThat(awaitKeys("a", 5)).containsExactly("r1", "r2", "r3", "r4", "c9");
    }

    @Test
    void rowSecurityStopsASnapshotRatherThanEmptyingIt() {
        pipeline.startSource(Map.of("table.include.list", "public.a"));
        awaitKeys("a", 4);
        db.execute(
                "ALTER TABLE a ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
                "SELECT slotless.resnapshot('public.a')");

        assertThat(pipeline.sourceConnector().awaitFailure()).contains("public.a", "BYPASSRLS");
    }
}
