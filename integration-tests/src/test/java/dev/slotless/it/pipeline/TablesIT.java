package dev.slotless.it.pipeline;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.it.harness.TopicRecord;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Tables of every shape arrive, by snapshot and by stream. */
class TablesIT {
    @AutoClose
    private final TestPipeline pipeline = TestPipeline.inProcess();

    private final TestDatabase source = pipeline.source();

    private void start(Map<String, String> settings, String... tables) {
        pipeline.startStreaming(settings);
        pipeline.startSink();
        pipeline.awaitEqual(tables);
    }

    private String firstKey(String table) {
        return pipeline.records(pipeline.topic(table)).get(0).key().toString();
    }

    @Test
    void keysOfEveryKind() {
        pipeline.both("""
                CREATE EXTENSION citext;
                CREATE TABLE composite (b text COLLATE "C", a int, v int, PRIMARY KEY (a, b));
                CREATE TABLE by_uuid (id uuid PRIMARY KEY, v int);
                CREATE TABLE by_citext (name citext, n int, v int, PRIMARY KEY (name, n));
                CREATE TABLE by_index (code text NOT NULL UNIQUE, v int);
                CREATE TABLE chosen (id int PRIMARY KEY, code text UNIQUE, v int);
                CREATE TABLE chosen_alone (code text, v int)""");
        source.execute("""
                INSERT INTO composite SELECT b, a, 0 FROM unnest(ARRAY['', 'it''s', E'back\\\\slash\\n', 'é']) b, generate_series(1, 2) a;
                INSERT INTO by_uuid SELECT md5(g::text)::uuid, 0 FROM generate_series(1, 7) g;
                INSERT INTO by_citext SELECT name, n, 0 FROM unnest('{a,B,c,D,e}'::text[]) name, generate_series(1, 2) n;
                INSERT INTO by_index SELECT 'c' || g, 0 FROM generate_series(1, 7) g;
                INSERT INTO chosen SELECT g, 'c' || g, 0 FROM generate_series(1, 7) g;
                INSERT INTO chosen_alone SELECT 'c' || g, 0 FROM generate_series(1, 7) g""");
        pipeline.createTopic(pipeline.topic("by_citext"), 3);
        String[] tables = {"composite", "by_uuid", "by_citext", "by_index", "chosen", "chosen_alone"};
        start(Map.of("snapshot.fetch.size", "3", "message.key.columns", "public.chosen.* : Code"), tables);

        for (String table : tables) {
            source.execute(
                    "UPDATE " + table + " SET v = 1",
                    "DELETE FROM " + table + " WHERE ctid = (SELECT min(ctid) FROM " + table + ")");
        }
        source.execute("UPDATE composite SET a = a + 10", "UPDATE by_citext SET name = upper(name)");

        pipeline.awaitEqual(tables);
        assertThat(pipeline.records(pipeline.topic("by_citext")))
                .allMatch(record -> record.raw().partition() == 0);
        assertThat(firstKey("composite")).isEqualTo("{\"a\":1,\"b\":\"\"}");
        assertThat(firstKey("by_index")).isEqualTo("{\"code\":\"c1\"}");
        assertThat(firstKey("chosen")).isEqualTo("{\"code\":\"c1\"}");
    }

    @Test
    void keylessIdentityGeneratedAndVeryWideTables() {
        pipeline.both(
                "CREATE TABLE k (a int, b text, d json)",
                "CREATE TABLE g (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, a int, b int GENERATED ALWAYS AS (a * 2) STORED)",
                IntStream.range(1, 1600)
                        .mapToObj(i -> "c" + i + " int2 DEFAULT " + i)
                        .collect(joining(", ", "CREATE TABLE wide (id int PRIMARY KEY, ", ")")));
        pipeline.createTopic(pipeline.topic("k"), 3);
        source.execute(
                "INSERT INTO k VALUES (1, NULL, '{}'), (1, NULL, '{}'), (2, 'x', NULL); INSERT INTO wide VALUES (1)");
        start(Map.of(), "k", "wide");

        source.execute(
                "INSERT INTO k VALUES (1, NULL, '{}')",
                "DELETE FROM k WHERE ctid = (SELECT min(ctid) FROM k WHERE a = 1)",
                "UPDATE k SET b = 'y' WHERE ctid = (SELECT min(ctid) FROM k WHERE a = 1)",
                "INSERT INTO g (id, a) OVERRIDING SYSTEM VALUE VALUES (50, 1); UPDATE g SET a = 2",
                "UPDATE wide SET c1599 = NULL; INSERT INTO wide VALUES (2)");

        pipeline.awaitEqual("k", "g", "wide");
        assertThat(pipeline.destination().rows("TABLE g")).containsExactly("50|2|4");
        assertThat(pipeline.records(pipeline.topic("k")))
                .allMatch(record -> record.raw().partition() == 0);
    }

    @Test
    void anyLegalNameInAnySchema() {
        String table = "\"My.Schema\".\"Ta\"\"b'le $$ %s ?\\ 日本\"";
        pipeline.both(
                "CREATE SCHEMA \"My.Schema\"; CREATE TABLE " + table
                        + " (\"i'd\\\" int PRIMARY KEY, \"select\" text, t text, \"a.b\" text, \"%1$s {x} ?\" text, \"Ünï\" text)");
        source.execute("INSERT INTO " + table + " VALUES (1, 'a', 'b', 'c', 'd', 'e'), (2, 'a', 'b', 'c', 'd', 'e')");
        start(
                Map.of("table.include.list", "", "schema.include.list", "my\\.schema", "snapshot.fetch.size", "1"),
                table);

        source.execute(
                "TRUNCATE " + table,
                "INSERT INTO " + table + " VALUES (3, 'a', 'b', 'c', 'd', 'e')",
                "UPDATE " + table + " SET \"Ünï\" = 'f'");

        pipeline.awaitEqual(table);
    }

    @Test
    void aPartitionedTableGoesByItsParentsName() {
        source.execute("""
                CREATE TABLE p (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
                CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10);
                CREATE TABLE p2 (v text, id int NOT NULL); ALTER TABLE p ATTACH PARTITION p2 FOR VALUES FROM (10) TO (20);
                INSERT INTO p VALUES (1, 'a'), (2, 'b'), (12, 'c')""");
        pipeline.destination().execute("CREATE TABLE p (id int PRIMARY KEY, v text)");
        start(Map.of(), "p");

        source.execute("UPDATE p SET id = 11 WHERE id = 1", "TRUNCATE p2");
        List<TopicRecord> records = pipeline.awaitRecords(pipeline.topic("p"), 10);
        assertThat(records)
                .extracting(record -> record.op() + record.key().path("id"))
                .containsExactly(
                        "r1", "r2", "r12", "d1", "tombstone1", "c11", "d12", "tombstone12", "d11", "tombstone11");
        if (Integer.parseInt(source.value("SHOW server_version_num")) >= 150_000) {
            assertThat(records.get(5).source().path("marks").asText()).contains("key_change");
        }

        // With the connector stopped, the new partition has no TRUNCATE trigger yet.
        pipeline.sourceConnector().stop();
        source.execute(
                "CREATE TABLE p3 PARTITION OF p FOR VALUES FROM (20) TO (30)",
                "INSERT INTO p VALUES (21, 'd'), (3, 'e')",
                "TRUNCATE p3",
                "UPDATE p SET id = 22 WHERE id = 3");
        pipeline.sourceConnector().resume();
        pipeline.awaitRows("SELECT id FROM p ORDER BY id", "2", "22");

        source.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; TRUNCATE p1; COMMIT");
        pipeline.awaitRows("SELECT id FROM p", "22");
    }

    @Test
    void truncateIsRightOnSeveralPartitionsAsDeletesAndAsOneRecord() {
        pipeline.both("CREATE TABLE t (id int PRIMARY KEY, v text)");
        pipeline.createTopic(pipeline.topic("t"), 3);
        pipeline.startStreaming(Map.of());
        pipeline.startSink(Map.of("tasks.max", "3"));

        source.execute("INSERT INTO t SELECT generate_series(1, 9); TRUNCATE t; INSERT INTO t VALUES (2, 'b')");
        pipeline.awaitRows("TABLE t", "2|b");
        assertThat(pipeline.records(pipeline.topic("t")))
                .noneMatch(record -> record.op().equals("t"));

        pipeline.startSource(Map.of("truncate.mode", "record"));
        pipeline.await(() -> assertThat(source.value("SELECT truncate_rows FROM slotless.cdc_tables"))
                .isEqualTo("f"));
        source.execute(
                "INSERT INTO t SELECT generate_series(11, 19); TRUNCATE t; INSERT INTO t VALUES (3, 'c'), (4, 'd')");
        pipeline.awaitRows("TABLE t ORDER BY id", "3|c", "4|d");
        assertThat(pipeline.records(pipeline.topic("t")))
                .filteredOn(record -> record.op().equals("t"))
                .hasSize(1);
    }
}
