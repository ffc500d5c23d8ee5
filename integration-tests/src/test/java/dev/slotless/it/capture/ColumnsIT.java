package dev.slotless.it.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Column lists and row filters under DDL, with no connector running to keep up with it. */
class ColumnsIT {
    @AutoClose
    private final TestDatabase db = TestDatabase.create();

    private void capture(String key, String value) {
        db.execute("CREATE TABLE t (id int PRIMARY KEY, status text, doc text)");
        DbaScript.install(db, Map.of(key, value));
    }

    private List<String> events() {
        return db.rows("SELECT operation, changed_data -> 'new' FROM slotless.cdc_events ORDER BY event_id");
    }

    @Test
    void anExcludedColumnStaysOutUnderAnyName() {
        capture("column.exclude.list", ".*\\.doc, .*\\.secret");
        // One session throughout, so that its cached plans have to follow.
        db.execute(
                "INSERT INTO t VALUES (1, 'a', 'hidden')",
                "ALTER TABLE t RENAME doc TO x; ALTER TABLE t RENAME status TO doc; ALTER TABLE t RENAME doc TO state",
                "ALTER TABLE t RENAME x TO status; INSERT INTO t VALUES (2, 'b', 'hidden')",
                "ALTER TABLE t ADD secret text, ADD more text",
                "INSERT INTO t VALUES (3, 'c', 'hidden', 'hidden', 'm')",
                "UPDATE t SET id = id; TRUNCATE t");

        assertThat(events())
                .startsWith(
                        "INSERT|{\"id\": \"1\", \"status\": \"a\"}",
                        "INSERT|{\"id\": \"2\", \"state\": \"b\"}",
                        "INSERT|{\"id\": \"3\", \"more\": \"m\", \"state\": \"c\"}");
        assertThat(db.rows("SELECT e::text FROM slotless.cdc_events e"))
                .hasSize(9)
                .noneMatch(e -> e.contains("hidden"));
    }

    /** The copy has other column numbers, as in a restored dump, which may even give it the original's OID. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRenamedColumnStaysOutOfACopyOfItsTable(boolean sameOid) {
        capture("column.exclude.list", "public.t.doc");
        db.execute(
                "ALTER TABLE t DROP status; ALTER TABLE t RENAME doc TO x; ALTER TABLE t ADD n int",
                "SELECT slotless.refresh(table_id) FROM slotless.cdc_tables",
                "CREATE TABLE copy (LIKE t INCLUDING ALL); DROP TABLE t; ALTER TABLE copy RENAME TO t");
        if (sameOid) {
            db.execute(
                    "UPDATE slotless.cdc_tables SET relation = 't'::regclass; UPDATE slotless.cdc_layouts SET relation = 't'::regclass");
        }
        DbaScript.install(db, Map.of("column.exclude.list", "public.t.doc"));
        db.execute("INSERT INTO t VALUES (1, 'hidden', 2)");

        assertThat(events()).containsExactly("INSERT|{\"n\": \"2\", \"id\": \"1\"}");
    }

    @Test
    void aWriterWhoseSnapshotIsOlderThanARenameStillHidesTheColumn() throws Exception {
        capture("column.exclude.list", "public.t.doc");
        try (Connection app = db.connect()) {
            Sql.script(app, "INSERT INTO t VALUES (1, 'a', 'hidden')");
            Sql.script(app, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
            db.execute("ALTER TABLE t RENAME doc TO text; ALTER TABLE t ADD n int, ALTER id TYPE bigint");
            Sql.script(app, "INSERT INTO t VALUES (2, 'b', 'hidden', 7); COMMIT");
        }

        assertThat(events()).endsWith("INSERT|{\"n\": \"7\", \"id\": \"2\", \"status\": \"b\"}");
        assertThat(db.rows("""
                        SELECT d.name, d.sql_type FROM slotless.cdc_events e, slotless.describe(e.layout_id, e.columns) d
                        WHERE e.record_id = '2'""")).containsExactly("id|bigint", "status|text", "n|integer");
    }

    @Test
    void anIncludeListKeepsItsColumnsThroughARenameAndAdmitsNoOther() {
        capture("column.include.list", "public.t.id, public.t.status");
        db.execute(
                "ALTER TABLE t RENAME status TO state; ALTER TABLE t ADD n int",
                "INSERT INTO t VALUES (1, 'a', 'b', 2)");

        assertThat(events()).containsExactly("INSERT|{\"id\": \"1\", \"state\": \"a\"}");
    }

    @Test
    void noDdlAndNoValueMakesAFilterFailAWrite() {
        capture("row.filters", "public.t: status = 'paid;' OR 1 / (id - 5) > 0");
        db.execute(
                "INSERT INTO t VALUES (1, 'paid;'), (2, 'open'), (5, 'divides by zero')",
                "ALTER TABLE t DROP doc; INSERT INTO t VALUES (6, 'open')",
                "ALTER TABLE t ALTER status TYPE int USING 0; INSERT INTO t VALUES (7, 0)",
                "ALTER TABLE t DROP status; INSERT INTO t VALUES (8); TRUNCATE t");

        assertThat(db.rows("SELECT operation, record_id FROM slotless.cdc_events ORDER BY event_id"))
                .startsWith("INSERT|1", "ERROR|NULL", "INSERT|6", "ERROR|NULL", "ERROR|NULL");
    }

    @Test
    void aFilterMeansWhatItDoesInTheUsersOwnSession() {
        db.execute("CREATE EXTENSION citext; CREATE TABLE mail (id int PRIMARY KEY, address citext)");
        capture("row.filters", "public.mail: address = 'abc'");
        db.execute("INSERT INTO mail VALUES (1, 'ABC'), (2, 'x')");

        assertThat(db.rows("SELECT record_id FROM slotless.cdc_events")).containsExactly("1");
    }

    @Test
    void aFilterThatDependsOnMoreThanTheRowIsRefused() {
        assertThatThrownBy(() -> capture("row.filters", "public.t: doc::date > now()"))
                .hasMessageContaining("IMMUTABLE");
    }
}
