package dev.slotless.it.value;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.it.harness.TopicRecord;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.sessions.JqwikSession;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Values through one whole pipeline, in which the writer, each database and the worker's JVM all have different and
 * awkward settings. Rows below {@link #STREAMED} arrive by snapshot, and copies of them by stream.
 */
class ExactValuesIT {
    private static final int STREAMED = 1000;
    private static final int RANDOM_ROWS = 20;

    private static final String PITFALLS = """
            CREATE TABLE pitfalls (id int PRIMARY KEY, defaulted int DEFAULT 9, tiny numeric, pi float8, big bigint,
                moment timestamptz, document jsonb, spans interval[], bounded int[], visits int);
            CREATE TABLE odd_keys (amount numeric, span interval, id int, PRIMARY KEY (amount, span));
            """;
    private static final String PITFALL_ROWS = """
            INSERT INTO pitfalls VALUES
                (1, NULL, 0.00000000000000001234567890123456789, pi(), 9007199254740993,
                 '2025-01-02 03:04:05.123456+00', NULL, '{1 mon,-1 day +02:00}', '[0:1]={1,NULL}'),
                (2, NULL, 'NaN', '-0', NULL, '-infinity', 'null', NULL, NULL);
            INSERT INTO pitfalls (id, document) SELECT 3, jsonb_agg(md5(g::text)) FROM generate_series(1, 3000) g;
            """;

    @AutoClose
    private static final TestPipeline pipeline = TestPipeline.inProcess();

    @BeforeAll
    static void copyBySnapshotAndByStream() {
        pipeline.both(AllTypes.SCHEMA, PITFALLS, SampleType.script());
        pipeline.source().execute(AllTypes.ROWS, PITFALL_ROWS);
        JqwikSession.run("1", () -> SampleType.BY_SHAPE.forEach(ExactValuesIT::createRandomTable));
        setDefaults(
                pipeline.source(),
                "DateStyle = 'Postgres, MDY'",
                "IntervalStyle = iso_8601",
                "TimeZone = 'America/St_Johns'",
                "extra_float_digits = -5",
                "bytea_output = escape");
        setDefaults(
                pipeline.destination(),
                "DateStyle = 'German, DMY'",
                "IntervalStyle = sql_standard",
                "TimeZone = 'Asia/Kathmandu'",
                "xmloption = document",
                "array_nulls = off",
                "standard_conforming_strings = off");

        pipeline.startSource();
        pipeline.startSink();
        awaitSameCounts();
        tables().forEach(table -> writeWithOddSettings("""
                CREATE TEMP TABLE copies AS TABLE %1$s;
                UPDATE copies SET id = id + %2$d;
                INSERT INTO %1$s TABLE copies;
                """.formatted(table, STREAMED)));
        awaitSameCounts();
    }

    static Stream<String> tables() {
        return Stream.concat(
                Stream.of("alltypes", "pitfalls"),
                SampleType.BY_SHAPE.keySet().stream().map(shape -> "random_" + shape));
    }

    @ParameterizedTest
    @MethodSource("tables")
    void everyColumnHasTheSameTextAfterASnapshot(String table) throws SQLException {
        assertSameText(table, "id < " + STREAMED);
    }

    @ParameterizedTest
    @MethodSource("tables")
    void everyColumnHasTheSameTextAfterStreaming(String table) throws SQLException {
        assertSameText(table, "id > " + STREAMED);
    }

    @Test
    void anUpdateOfAnotherColumnKeepsAToastedDocumentInBothImages() throws SQLException {
        String document = pipeline.source().value("SELECT document FROM pitfalls WHERE id = 3");
        assertThat(document).hasSizeGreaterThan(100_000);

        // In a row that the other tests do not compare, since they run meanwhile.
        writeWithOddSettings(
                "INSERT INTO pitfalls (id, document) SELECT " + STREAMED + ", document FROM pitfalls WHERE id = 3;");
        writeWithOddSettings("UPDATE pitfalls SET visits = 1 WHERE id = " + STREAMED + ";");
        pipeline.awaitRows("SELECT visits FROM pitfalls WHERE id = " + STREAMED, "1");

        assertSameText("pitfalls", "id = " + STREAMED);
        List<TopicRecord> updates = pipeline.records(pipeline.topic("pitfalls")).stream()
                .filter(record -> record.op().equals("u"))
                .toList();
        assertThat(updates).singleElement().satisfies(update -> {
            assertThat(update.before().path("document").asText()).isEqualTo(document);
            assertThat(update.after().path("document").asText()).isEqualTo(document);
        });
    }

    @Test
    void rowsWhoseKeysHaveTheSameNearestValueStayApart() throws SQLException {
        writeWithOddSettings("""
                INSERT INTO odd_keys VALUES ('NaN', '1 mon', 1), (0, '1 mon', 2), ('Infinity', '1 mon', 3),
                    ('NaN', '730:30:00', 4), (0, '730:30:00', 5);
                DELETE FROM odd_keys WHERE id = 1;
                UPDATE odd_keys SET amount = '-Infinity' WHERE id = 2;
                UPDATE odd_keys SET id = 6 WHERE id = 3;
                """.replace("Infinity", Stack.postgresVersion() < 14 ? "7" : "Infinity"));

        pipeline.awaitRows("SELECT id FROM odd_keys ORDER BY id", "2", "4", "5", "6");
        assertSameText("odd_keys", "true");
    }

    private static void createRandomTable(String shape, List<SampleType> types) {
        String columns = SampleType.columns(types.stream().map(SampleType::name).toList());
        pipeline.both("CREATE TABLE random_" + shape + " (id int PRIMARY KEY, " + columns + ")");
        List<List<String>> values = types.stream()
                .map(type ->
                        type.valuesOrNull().sampleStream().limit(RANDOM_ROWS).toList())
                .toList();
        String rows = IntStream.range(0, RANDOM_ROWS)
                .mapToObj(row -> values.stream()
                        .map(column -> column.get(row))
                        .collect(joining(", ", "(" + (row + 1) + ", ", ")")))
                .collect(joining(", "));
        pipeline.source().execute("INSERT INTO random_" + shape + " VALUES " + rows);
    }

    private static void setDefaults(TestDatabase database, String... settings) {
        for (String setting : settings) {
            database.execute("ALTER DATABASE " + database.name() + " SET " + setting);
        }
    }

    private static void writeWithOddSettings(String statements) {
        pipeline.source().execute("""
                DO $$ BEGIN
                    SET LOCAL DateStyle = '%s';
                    SET LOCAL IntervalStyle = sql_standard;
                    SET LOCAL TimeZone = 'Africa/Monrovia';
                    SET LOCAL extra_float_digits = -15;
                    SET LOCAL bytea_output = escape;
                    %s
                END $$""".formatted(Literals.dayFirst("SQL"), statements));
    }

    private static void awaitSameCounts() {
        String counts =
                tables().map(table -> "(SELECT count(*) FROM " + table + ")").collect(joining(", ", "SELECT ", ""));
        pipeline.awaitRows(counts, pipeline.source().value(counts));
    }

    private static void assertSameText(String table, String condition) throws SQLException {
        Map<String, String> sent = cells(pipeline.source(), table, condition);
        Map<String, String> arrived = cells(pipeline.destination(), table, condition);

        assertThat(arrived.keySet()).isNotEmpty().isEqualTo(sent.keySet());
        List<String> altered = new ArrayList<>();
        sent.forEach((cell, text) -> {
            if (!text.equals(arrived.get(cell))) {
                altered.add(cell + " was " + text + " and is " + arrived.get(cell));
            }
        });
        assertThat(altered).isEmpty();
    }

    /** Each value as a literal or NULL, by row and column. */
    private static Map<String, String> cells(TestDatabase database, String table, String condition)
            throws SQLException {
        String columns = String.join(", ", database.rows("""
                SELECT format('(%%L, quote_nullable(%%I::text))', attname || ' ' || format_type(atttypid, atttypmod), attname)
                FROM pg_attribute WHERE attrelid = '%s'::regclass AND attnum > 0""".formatted(table)));
        try (Connection connection = database.connect()) {
            connection.setAutoCommit(false);
            Sql.script(connection, Sql.PIN_TEXT_FORMS);
            Map<String, String> cells = new TreeMap<>();
            Sql.list(
                            connection,
                            "SELECT 'row ' || id || ', ' || name, text FROM %s, LATERAL (VALUES %s) cell (name, text) WHERE %s"
                                    .formatted(table, columns, condition),
                            row -> Map.entry(row.getString(1), row.getString(2)))
                    .forEach(cell -> cells.put(cell.getKey(), cell.getValue()));
            return cells;
        }
    }
}
