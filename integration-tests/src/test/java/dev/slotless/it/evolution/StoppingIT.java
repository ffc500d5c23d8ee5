package dev.slotless.it.evolution;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

/** {@code none} and {@code basic}: what the sink may not do itself, it asks for. */
class StoppingIT extends EvolutionTestBase {
    private static final String ADD_AND_RENAME = """
            ALTER TABLE t ADD c int NOT NULL DEFAULT 7; ALTER TABLE t RENAME v TO w; INSERT INTO t VALUES (9, 'x', 8)""";

    @Test
    void noneAsksForEachStatementAndResumesAfterIt() {
        source.execute("CREATE TABLE t (id int PRIMARY KEY, v varchar(5)); INSERT INTO t VALUES (1, 'old')");
        pipeline.startStreaming(Map.of());
        pipeline.awaitRecords(pipeline.topic("t"), 1);
        pipeline.startSink();
        assertThat(obey())
                .containsExactly("CREATE TABLE public.t (id integer, v character varying(5), PRIMARY KEY (id));");
        pipeline.awaitEqual("t");

        source.execute("ALTER TABLE t ALTER v TYPE text; " + ADD_AND_RENAME);
        assertThat(obey())
                .containsExactly(
                        "ALTER TABLE public.t RENAME COLUMN v TO w;",
                        "ALTER TABLE public.t ALTER COLUMN w TYPE text;",
                        "ALTER TABLE public.t ADD COLUMN c integer;");
        pipeline.awaitRows("TABLE t ORDER BY id", "1|old|7", "9|x|8");

        source.execute("ALTER TABLE t DROP w; ALTER TABLE t ADD w text; INSERT INTO t VALUES (10, 1, 'new')");
        assertThat(obey())
                .containsExactly(
                        "ALTER TABLE public.t RENAME COLUMN w TO w_old;", "ALTER TABLE public.t ADD COLUMN w text;");
        pipeline.awaitRows("SELECT id, w_old, w FROM t ORDER BY id", "1|old|NULL", "9|x|NULL", "10|NULL|new");
    }

    @Test
    void noneAsksOnceForABacklogAndNotForWhatTheUserHasDone() {
        source.execute("CREATE TABLE t (id int PRIMARY KEY, v text, a text, b text, n int, gone int NOT NULL)");
        destination.execute("CREATE TABLE t (id int PRIMARY KEY, v text, a text, b text, n text, gone int NOT NULL)");
        pipeline.startStreaming(Map.of());
        source.execute(
                "INSERT INTO t VALUES (1, 'old', 'A', 'B', 1, 1)",
                SWAP + "; ALTER TABLE t DROP gone, ALTER n TYPE bigint; "
                        + ADD_AND_RENAME.replace("8)", "'A', 'B', 2, 8)"));
        pipeline.awaitRecords(pipeline.topic("t"), 4);

        pipeline.startSink();
        assertThat(obey())
                .hasSize(6)
                .contains("ALTER TABLE public.t ALTER COLUMN gone DROP NOT NULL;")
                .as("a type that the user chose is left alone")
                .noneMatch(statement -> statement.contains("TYPE"));
        awaitSame("id, w, a, b, n, c", "t");

        destination.execute(SWAP);
        source.execute(
                "INSERT INTO t VALUES (2, 'before', 'A', 'B')", SWAP, "INSERT INTO t VALUES (3, 'after', 'A', 'B')");
        awaitSame("id, w, a, b, n, c", "t");
    }

    @Test
    void basicCreatesTablesWithTheSourcesTypesAndAsksForRenames() {
        source.execute("""
                CREATE SCHEMA "Sa les"; CREATE TYPE "Sa les".mood AS ENUM ('sad', 'it''s ok');
                CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE EXTENSION ltree; CREATE TYPE pair AS (x int, y int);
                CREATE TABLE "Sa les".o (n numeric(7,2), "the id" uuid, at timestamptz(3), m "Sa les".mood[], p positive,
                                         l ltree, "9_é?" interval day to second(2), xy pair, PRIMARY KEY ("the id", n));
                INSERT INTO "Sa les".o VALUES (1.5, gen_random_uuid(), now(), '{sad}', 1, 'a.b', '1 day', '(1,2)');
                CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'old')""");
        String orders = "\"Sa les\".o";
        pipeline.startStreaming(
                Map.of("table.include.list", "public.t,Sa les.o", "field.name.adjustment.mode", "avro"));
        pipeline.awaitRecords(pipeline.topic("t"), 1);
        pipeline.awaitRecords(pipeline.topic("Sa_les.o"), 1);
        startSink("basic");
        assertThat(sink.awaitFailure()).contains("\"xy\" has the type public.pair", "Create the type");
        destination.execute("CREATE TYPE pair AS (x int, y int)");
        sink.restart();
        pipeline.awaitEqual(orders, "t");
        assertThat(columns(destination, orders)).isEqualTo(columns(source, orders));
        assertThat(destination.value("SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 'o_pkey'"))
                .isEqualTo("PRIMARY KEY (\"the id\", n)");

        source.execute(
                "ALTER TYPE \"Sa les\".mood ADD VALUE 'low' BEFORE 'sad'; ALTER TABLE " + orders
                        + " ADD d int DEFAULT 7",
                "UPDATE " + orders + " SET m = '{low}'");
        pipeline.awaitEqual(orders);
        assertThat(destination.value("SELECT enum_range(NULL::\"Sa les\".mood)"))
                .isEqualTo("{low,sad,\"it's ok\"}");

        source.execute(ADD_AND_RENAME);
        assertThat(obey()).contains("ALTER TABLE public.t RENAME COLUMN v TO w;");
        pipeline.awaitRows("TABLE t ORDER BY id", "1|old|7", "9|x|8");
    }
}
