package dev.slotless.it.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How the log stores, orders and frees events. The test stands in for the connector. */
class EventLogIT {
    private static final String FILL = "INSERT INTO t SELECT i, repeat('x', 100) FROM generate_series(%s, %s) i";
    private static final long NEARLY_EMPTY = 100_000;

    @AutoClose
    private final TestDatabase db = TestDatabase.create();

    private void capture(Map<String, String> settings) {
        db.execute("CREATE TABLE t (id int PRIMARY KEY, v text, n int DEFAULT 0)");
        DbaScript.install(db, settings);
        db.execute("SELECT slotless.register('reader', 0, 1)", """
                INSERT INTO slotless.cdc_subscriptions (reader_id, lead_id, table_id, state, facts, excused)
                VALUES (1, 1, 1, 'streaming', '{}', pg_current_snapshot())""");
    }

    /** The ids in the rows of a new window, in pages of so many events. */
    private List<Integer> read(int pageRows) {
        List<Integer> ids = new ArrayList<>();
        String window = db.value("""
                SELECT id FROM slotless.next_window(1, (SELECT max(window_id) FROM slotless.cdc_windows), pg_current_snapshot())""");
        for (String from = "0, '0', 0"; ; ) {
            List<String> page = db.rows("""
                    SELECT substring(new_row FROM '-?\\d+'), format('%%s, %%L, %%s', last_event, txid, event_id + 1)
                    FROM slotless.read_events(1, %s, %s, %s, 1000000000)""".formatted(window, from, pageRows));
            for (String row : page) {
                ids.add(Integer.valueOf(row.split("\\|", -1)[0]));
                from = row.split("\\|", -1)[1];
            }
            if (page.size() < pageRows) {
                return ids;
            }
        }
    }

    private void deliver() {
        db.execute(
                "UPDATE slotless.cdc_readers SET delivered_window = (SELECT max(window_id) FROM slotless.cdc_windows)");
    }

    /** Every step that is due, as if the writers had used their segment for long enough each time. */
    private void prune() {
        for (int step = 0; step < 6; step++) {
            db.execute(
                    "UPDATE slotless.cdc_pruning SET rotated_at = '2000-01-01'", "SELECT slotless.prune(1, 0, 1000)");
        }
    }

    private long logBytes() {
        return Long.parseLong(db.value("SELECT slotless.log_bytes()"));
    }

    private static List<Integer> range(int first, int last) {
        return IntStream.rangeClosed(first, last).boxed().toList();
    }

    @Test
    void theSpaceOfAnOutageReturnsWhileAnOldSnapshotIsOpen() throws SQLException {
        capture(Map.of());
        try (Connection report = db.connect()) {
            Sql.script(report, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_current_xact_id(), count(*) FROM t");
            db.execute(FILL.formatted(1, 10_000));
            prune();
            assertThat(logBytes()).isGreaterThan(1_000_000);

            assertThat(read(4000)).isEqualTo(range(1, 10_000));
            deliver();
            prune();

            assertThat(logBytes()).isLessThan(NEARLY_EMPTY);
        }
    }

    @Test
    void aLongWriterKeepsItsEventsAcrossSegmentsWhileTheOthersAreFreed() throws SQLException {
        capture(Map.of());
        try (Connection writer = db.connect()) {
            Sql.script(writer, "BEGIN; INSERT INTO t VALUES (-2)");
            prune();
            Sql.script(writer, "INSERT INTO t VALUES (-1)");
            prune();
            for (int first = 1; first < 25_000; first += 5000) {
                db.execute("SET lock_timeout = 1", FILL.formatted(first, first + 4999));
                assertThat(read(8000)).isEqualTo(range(first, first + 4999));
                deliver();
                prune();
                assertThat(logBytes()).isLessThan(NEARLY_EMPTY + 50_000);
            }
            Sql.script(writer, "INSERT INTO t VALUES (0); COMMIT");
        }
        prune();

        assertThat(db.value("SELECT count(DISTINCT segment) FROM slotless.event_log"))
                .isEqualTo("3");
        assertThat(read(2)).containsExactly(-2, -1, 0);
    }

    @Test
    void aReaderOfTheLogDelaysPruningButNoWriter() throws SQLException {
        capture(Map.of());
        db.execute(FILL.formatted(1, 5000));
        read(8000);
        deliver();
        try (Connection dump = db.connect()) {
            Sql.script(dump, "BEGIN; SELECT count(*) FROM slotless.cdc_events");
            prune();
            db.execute("SET lock_timeout = 1", "INSERT INTO t VALUES (0)");
            assertThat(logBytes()).isGreaterThan(500_000);
        }
        TestPipeline.patiently("the log to shrink").until(() -> {
            prune();
            return logBytes() < NEARLY_EMPTY + 50_000;
        });
        assertThat(read(10)).containsExactly(0);
    }

    /** With small pages the window counts as large, and its order is saved. */
    @ParameterizedTest
    @ValueSource(ints = {7, 90, 1000})
    void transactionsComeWholeInTheOrderOfTheirLastEvents(int pageRows) throws SQLException {
        capture(Map.of());
        try (Connection early = db.connect();
                Connection others = db.connect()) {
            Sql.script(early, "BEGIN; INSERT INTO t VALUES (151)");
            for (int id : range(1, 300)) {
                if (id == 151) {
                    prune();
                } else if (id == 152) {
                    Sql.script(early, "INSERT INTO t VALUES (152); COMMIT");
                } else {
                    Sql.script(others, "INSERT INTO t VALUES (" + id + ")");
                }
            }
        }

        assertThat(read(pageRows)).isEqualTo(range(1, 300));
        assertThat(db.value("SELECT count(*) > 0 FROM slotless.cdc_window_order"))
                .isEqualTo(pageRows < 1000 ? "t" : "f");
    }

    /** The second is what Aurora's WAL functions do. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "REVOKE EXECUTE ON FUNCTION pg_current_wal_insert_lsn() FROM PUBLIC",
                "CREATE OR REPLACE FUNCTION pg_catalog.pg_current_wal_insert_lsn() RETURNS pg_lsn LANGUAGE plpgsql"
                        + " AS 'BEGIN RAISE object_not_in_prerequisite_state; END'"
            })
    void aHostThatBeginsToRefuseTheWalPositionFailsNoWriteAndIdsKeepTheirOrder(String refusal) throws SQLException {
        capture(Map.of());
        try (Connection open = db.connect()) {
            Sql.script(open, "BEGIN; INSERT INTO t VALUES (2)");
            // The stand-in is a function of the catalog, which PostgreSQL calls directly while it has its own OID.
            db.asSuperuser()
                    .execute(
                            refusal.startsWith("CREATE")
                                    ? "ALTER FUNCTION pg_current_wal_insert_lsn RENAME TO withheld;" + refusal
                                    : refusal);
            db.execute("INSERT INTO t VALUES (1)");
            Sql.script(open, "INSERT INTO t VALUES (3); COMMIT");
            Sql.script(open, "INSERT INTO t VALUES (4)");
        }
        DbaScript.install(db, Map.of());
        db.execute("INSERT INTO t VALUES (5)");

        assertThat(read(100)).isEqualTo(range(1, 5));
        assertThat(db.value("SELECT slotless.uses_sequence()")).isEqualTo("t");
    }

    @ParameterizedTest
    @CsvSource({
        "always, n = 1, 1",
        "always, v = v, 1",
        "always, v = v || '', 1",
        "always, v = reverse(v), 2",
        "changed, n = 1, 0",
        "changed, v = v, 0",
        "changed, v = reverse(v), 2",
        "changed, id = 2, 1"
    })
    void aLargeValueThatAnUpdateLeavesAloneIsLoggedOnceOrNotAtAll(String mode, String assignment, int times) {
        capture(Map.of("large.values", mode));
        db.execute("INSERT INTO t SELECT 1, string_agg(md5(i::text), '') FROM generate_series(1, 3125) i");
        db.execute("UPDATE t SET " + assignment);

        assertThat(db.value("""
                        SELECT data_bytes / 100000, changed_data -> 'new' ->> 'v' = v
                        FROM slotless.cdc_events, t WHERE operation = 'UPDATE'""")).isEqualTo(times + (times == 0 ? "|NULL" : "|t"));
    }
}
