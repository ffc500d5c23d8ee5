package dev.slotless.it.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.jdbc.Sql;
import dev.slotless.source.install.Scripts;
import java.io.StringReader;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;

/** What the triggers log, and that the application does not notice them. */
class HarmlessIT {
    @AutoClose
    private final TestDatabase db = TestDatabase.create();

    private void capture(String ddl) {
        db.execute(ddl);
        DbaScript.install(db, Map.of());
    }

    private List<String> events(String expression) {
        return db.rows("SELECT operation, " + expression + " FROM slotless.cdc_events ORDER BY event_id");
    }

    @Test
    void logsEachChangeWithItsKeyAndBothRows() {
        capture("CREATE TABLE t (id int PRIMARY KEY, v text)");
        db.execute("INSERT INTO t VALUES (1, NULL)", "UPDATE t SET v = 'b'", "DELETE FROM t");

        assertThat(events("record_id, changed_data"))
                .containsExactly(
                        "INSERT|1|{\"new\": {\"v\": null, \"id\": \"1\"}, \"old\": null}",
                        "UPDATE|1|{\"new\": {\"v\": \"b\", \"id\": \"1\"}, \"old\": {\"v\": null, \"id\": \"1\"}}",
                        "DELETE|1|{\"new\": null, \"old\": {\"v\": \"b\", \"id\": \"1\"}}");
    }

    @Test
    void columnsMayBeNamedLikeWhatTheCaptureFunctionsUse() {
        capture("""
                CREATE TABLE t (id int PRIMARY KEY, "new" int, "old" int, t int, r int, operation int, p_new int, v_old int)
                    PARTITION BY RANGE (id);
                CREATE TABLE t1 PARTITION OF t DEFAULT""");
        db.execute(
                "INSERT INTO t VALUES (1, 2, 3), (2, 0, 0)",
                "DELETE FROM t WHERE id = 2",
                "UPDATE t SET new = 4",
                "TRUNCATE t");

        assertThat(events("changed_data #>> '{old,old}', changed_data #>> '{new,new}'"))
                .containsExactly(
                        "INSERT|NULL|2", "INSERT|NULL|0", "DELETE|0|NULL", "UPDATE|3|4", "TRUNCATE ROW|3|NULL");
    }

    /** Short-lived credentials are dropped while their sessions go on under another role. */
    @Test
    void aSessionMayOutliveItsLoginRole() throws Exception {
        capture("CREATE TABLE t (id int PRIMARY KEY)");
        TestDatabase login = db.asNewRole();
        db.asSuperuser().execute("GRANT " + db.user() + " TO " + login.user());
        try (Connection app = login.connect()) {
            Sql.script(app, "SET ROLE " + db.user());
            db.asSuperuser().execute("DROP OWNED BY " + login.user(), "DROP ROLE " + login.user());
            Sql.script(app, "INSERT INTO t VALUES (1)");
        }

        assertThat(events("record_id")).containsExactly("INSERT|1");
    }

    /** PostgreSQL 14.25, 15.20 and 16.16 refuse these while a trigger holds a constant of the row type. */
    @Test
    void columnsCanBeAddedWithADefaultAndRetyped() {
        capture("""
                CREATE TABLE t (id int PRIMARY KEY, v text);
                CREATE TABLE p (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
                CREATE TABLE p1 PARTITION OF p DEFAULT""");

        for (String table : List.of("t", "p")) {
            db.execute(
                    "ALTER TABLE " + table + " ADD c int DEFAULT 7",
                    "ALTER TABLE " + table + " ALTER c TYPE bigint, ALTER v TYPE varchar(10)",
                    "INSERT INTO " + table + " VALUES (1, 'a')");
        }

        assertThat(events("changed_data -> 'new' ->> 'c'")).containsExactly("INSERT|7", "INSERT|7");
    }

    @Test
    void aRoleWithNoRightsOnOurSchemaCanWriteButNotReachTheLog() {
        db.execute("ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC");
        capture("CREATE TABLE t (id int PRIMARY KEY, v text)");
        TestDatabase app = db.asNewRole();
        db.execute("GRANT INSERT, TRUNCATE ON t TO " + app.user());

        app.execute("INSERT INTO t VALUES (1, 'a')", "TRUNCATE t");

        assertThat(events("record_id")).containsExactly("INSERT|1", "TRUNCATE ROW|1");
        assertThatThrownBy(() -> app.rows("SELECT * FROM slotless.cdc_events")).hasMessageContaining("permission");
        assertThatThrownBy(() -> app.rows("SELECT slotless.log_1('INSERT', NULL, NULL, NULL::t)"))
                .hasMessageContaining("permission");
    }

    @Test
    void aWriterWithAShortLockTimeoutOutlastsTheWaitForTriggers() throws Exception {
        db.execute("CREATE TABLE t (id int PRIMARY KEY)");
        CompletableFuture<Void> install;
        try (Connection open = db.connect();
                Connection writer = db.connect()) {
            Sql.script(open, "BEGIN; INSERT INTO t VALUES (0)");
            install =
                    CompletableFuture.runAsync(() -> DbaScript.install(db, Map.of()), task -> new Thread(task).start());

            // The server watches, since the wait is too short for a client to see.
            Sql.script(writer, """
                    SET lock_timeout = 150; SET statement_timeout = '60s';
                    DO $$ BEGIN
                        WHILE NOT EXISTS (SELECT FROM pg_locks WHERE relation = 't'::regclass AND NOT granted) LOOP
                            PERFORM pg_sleep(0.002);
                        END LOOP;
                        INSERT INTO t VALUES (1);
                    END $$""");
        }
        install.join();
        db.execute("INSERT INTO t VALUES (2)");

        assertThat(events("record_id")).containsExactly("INSERT|2");
    }

    @Test
    void lastvalAndTheSessionsSettingsAreUnchanged() throws Exception {
        capture("CREATE TABLE t (id serial PRIMARY KEY); ALTER SEQUENCE t_id_seq RESTART 41");
        try (Connection app = db.connect()) {
            Sql.script(app, "BEGIN; SET LOCAL TimeZone = 'Asia/Kolkata'; INSERT INTO t DEFAULT VALUES");

            assertThat(Sql.list(app, "SELECT lastval() || current_setting('TimeZone')", row -> row.getString(1)))
                    .containsExactly("41Asia/Kolkata");
        }
    }

    @Test
    void whereTheWalPositionIsWithheldASequenceNumbersTheEvents() {
        db.asSuperuser().execute("REVOKE EXECUTE ON FUNCTION pg_current_wal_insert_lsn() FROM PUBLIC");
        capture("CREATE TABLE t (id int PRIMARY KEY)");
        db.execute("INSERT INTO t VALUES (7), (8)");

        assertThat(events("event_id")).containsExactly("INSERT|4000000000000000", "INSERT|4000000000000001");
    }

    @Test
    void aRowTooLargeToLogIsWrittenAndLeavesAMarker() {
        capture("CREATE TABLE t (id int PRIMARY KEY, v bytea)");
        // As hex, this is past the limit of 256 MB.
        db.execute("INSERT INTO t VALUES (1, convert_to(repeat(repeat('x', 1000), 135000), 'UTF8'))");

        assertThat(db.value("SELECT count(*) FROM t")).isEqualTo("1");
        assertThat(events("changed_data")).containsExactly("ERROR|{\"sqlstate\": \"54000\"}");
    }

    @Test
    void writesInTheReplicaRoleAreLogged() {
        capture("CREATE TABLE t (id int PRIMARY KEY, v text)");
        db.asSuperuser()
                .execute("SET session_replication_role = replica", "INSERT INTO t VALUES (1, 'a')", "TRUNCATE t");

        assertThat(events("record_id")).containsExactly("INSERT|1", "TRUNCATE ROW|1");
    }

    @Test
    void copyUpsertsCascadesAndPreparedTransactionsAreLogged() throws Exception {
        capture("""
                CREATE TABLE parent (id int PRIMARY KEY, v text);
                CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent ON DELETE CASCADE)""");
        try (Connection app = db.connect()) {
            app.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY parent FROM STDIN", new StringReader("1\ta\n"));
        }
        db.execute(
                "INSERT INTO parent VALUES (1, 'b') ON CONFLICT (id) DO UPDATE SET v = excluded.v",
                "BEGIN; INSERT INTO child VALUES (2, 1); PREPARE TRANSACTION '" + db.name() + "'",
                "COMMIT PREPARED '" + db.name() + "'",
                "DELETE FROM parent");

        assertThat(events("record_id")).containsExactly("INSERT|1", "UPDATE|1", "INSERT|2", "DELETE|1", "DELETE|2");
    }

    @Test
    void aTruncateThatCannotSeeEveryRowIsOneEvent() {
        capture("CREATE TABLE t (id int PRIMARY KEY)");
        db.execute("INSERT INTO t VALUES (1)", "BEGIN ISOLATION LEVEL REPEATABLE READ; TRUNCATE t; COMMIT");

        assertThat(events("record_id")).containsExactly("INSERT|1", "TRUNCATE|NULL");
    }

    @Test
    void captureNeedsNoExtensionAndNothingInPublic() {
        db.execute("CREATE SCHEMA app; CREATE TABLE app.t (id int PRIMARY KEY)");
        DbaScript.install(db, Map.of("table.include.list", "app.t"));

        db.execute("CREATE EXTENSION hstore", "INSERT INTO app.t VALUES (1)");
        db.execute("DROP EXTENSION hstore CASCADE", "INSERT INTO app.t VALUES (2)");
        db.asSuperuser().execute("DROP SCHEMA public CASCADE", "INSERT INTO app.t VALUES (3)");

        assertThat(events("record_id")).containsExactly("INSERT|1", "INSERT|2", "INSERT|3");
    }

    @Test
    void uninstallingLeavesTheTableAsItWas() {
        capture("CREATE TABLE t (id int PRIMARY KEY)");
        db.execute(Scripts.uninstall(), "INSERT INTO t VALUES (1)");

        assertThat(db.value("SELECT count(*), to_regnamespace('slotless') FROM pg_trigger"))
                .isEqualTo("0|NULL");
    }
}
