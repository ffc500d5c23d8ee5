package dev.slotless.it.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Each difference from an uncaptured twin that {@code docs/applications.md} lists, and its remedy. */
class ApplicationsIT {
    private static final String TABLE = "CREATE TABLE t (id serial PRIMARY KEY, n int)";

    @AutoClose
    private final TestDatabase captured = TestDatabase.create();

    @AutoClose
    private final TestDatabase twin = TestDatabase.create();

    private void create(String ddl, Map<String, String> settings) {
        twin.execute(ddl);
        captured.execute(ddl);
        DbaScript.install(captured, settings);
    }

    private void assertOnlyTheTwinTakes(String statement, String error) {
        twin.asSuperuser().execute(statement.replace(":owner", twin.user()));
        assertThatThrownBy(() -> captured.asSuperuser().execute(statement.replace(":owner", captured.user())))
                .hasMessageContaining(error);
    }

    private void assertLogged(String... recordIds) {
        assertThat(captured.rows("SELECT record_id FROM slotless.cdc_events ORDER BY event_id"))
                .containsExactly(recordIds);
    }

    @Test
    void aVirtualColumnIsComputedOnEachWriteEvenIfItIsExcluded() {
        assumeTrue(Stack.postgresVersion() >= 18);
        create(
                TABLE + "; ALTER TABLE t ADD share int GENERATED ALWAYS AS (100 / n) VIRTUAL",
                Map.of("column.exclude.list", ".*\\.share"));

        assertOnlyTheTwinTakes("INSERT INTO t VALUES (1, 0)", "division by zero");

        captured.execute(
                "ALTER TABLE t ALTER share SET EXPRESSION AS (100 / nullif(n, 0))", "INSERT INTO t VALUES (1, 0)");
        assertLogged("1");
    }

    @Test
    void lastvalChangesWhereTheWalPositionIsWithheld() throws SQLException {
        captured.asSuperuser().execute("REVOKE EXECUTE ON FUNCTION pg_current_wal_insert_lsn() FROM PUBLIC");
        create(TABLE + "; ALTER SEQUENCE t_id_seq RESTART 41", Map.of());

        assertThat(afterAnInsert(twin, "lastval()")).isEqualTo("41");
        assertThat(afterAnInsert(captured, "lastval()")).isNotEqualTo("41");
        assertThat(afterAnInsert(captured, "currval('t_id_seq')")).isEqualTo("42");
    }

    private static String afterAnInsert(TestDatabase db, String expression) throws SQLException {
        try (Connection app = db.connect()) {
            Sql.script(app, "INSERT INTO t DEFAULT VALUES");
            return Sql.list(app, "SELECT " + expression, row -> row.getString(1))
                    .get(0);
        }
    }

    @Test
    void writersNeedExecuteOnTheFunctionsThatTheTriggersCall() {
        create(TABLE + "; GRANT INSERT ON t TO PUBLIC", Map.of("row.filters", "public.t: id > 0"));
        String harden = """
                DO $$ DECLARE s regnamespace; BEGIN
                    FOR s IN SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_|^information_schema$' LOOP
                        EXECUTE format('REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA %s FROM PUBLIC', s);
                    END LOOP;
                END $$""";
        twin.execute(harden);
        captured.execute(harden);
        TestDatabase app = captured.asNewRole();

        twin.asNewRole().execute("INSERT INTO t VALUES (1)");
        assertThatThrownBy(() -> app.execute("INSERT INTO t VALUES (1)"))
                .hasMessageContaining("permission denied for function");

        captured.execute("GRANT EXECUTE ON FUNCTION slotless.log_1, slotless.filter_1, slotless.never TO PUBLIC");
        app.execute("INSERT INTO t VALUES (1)");
        assertLogged("1");
    }

    @Test
    void whatTheInstallerOwnsCannotBeDroppedFromUnderTheTriggers() {
        create(TABLE, Map.of());

        assertOnlyTheTwinTakes("ALTER TABLE t OWNER TO postgres; DROP OWNED BY :owner", "other objects depend on");

        captured.asSuperuser()
                .execute(
                        "REASSIGN OWNED BY %1$s TO postgres; DROP OWNED BY %1$s; DROP ROLE %1$s"
                                .formatted(captured.user()),
                        "INSERT INTO t VALUES (1)");
        assertThat(captured.asSuperuser().rows("SELECT record_id FROM slotless.cdc_events"))
                .containsExactly("1");
    }

    @Test
    void plpgsqlCannotBeDropped() {
        create(TABLE, Map.of());

        assertOnlyTheTwinTakes("DROP EXTENSION plpgsql", "other objects depend on");
    }

    @Test
    void aRuleCannotTurnTheTableIntoAView() {
        assumeTrue(Stack.postgresVersion() < 16);
        create("CREATE TABLE t (id int)", Map.of());

        assertOnlyTheTwinTakes(
                "CREATE RULE \"_RETURN\" AS ON SELECT TO t DO INSTEAD SELECT 1 AS id", "because it has triggers");

        captured.execute("DROP TABLE t; CREATE VIEW t AS SELECT 1 AS id");
    }

    @Test
    void theCatalogAndAPublicationOfAllTablesShowSlotless() {
        create(TABLE, Map.of());
        captured.asSuperuser()
                .execute("CREATE PUBLICATION everything FOR ALL TABLES; CREATE PUBLICATION own FOR TABLE t");

        assertThat(captured.rows("SELECT tgname FROM pg_trigger WHERE tgrelid = 't'::regclass ORDER BY 1"))
                .containsExactly("slotless_1_delete", "slotless_1_insert", "slotless_1_truncate", "slotless_1_update");
        assertThat(captured.rows("SELECT DISTINCT pubname, schemaname FROM pg_publication_tables ORDER BY 1, 2"))
                .containsExactly("everything|public", "everything|slotless", "own|public");
    }
}
