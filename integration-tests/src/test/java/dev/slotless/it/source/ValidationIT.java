package dev.slotless.it.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.Workspace;
import dev.slotless.it.harness.Matrix;
import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestPipeline;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The worker's validation endpoint names the key at fault. */
class ValidationIT {
    private static TestPipeline pipeline;

    @BeforeAll
    static void createTables() {
        pipeline = new TestPipeline();
        pipeline.source().execute("""
                CREATE TABLE t (id int PRIMARY KEY, v text);
                CREATE SCHEMA odd;
                CREATE TABLE odd.parent (id int); CREATE TABLE odd.heir () INHERITS (odd.parent);
                CREATE TABLE odd.deferred (id int PRIMARY KEY DEFERRABLE);
                CREATE UNLOGGED TABLE odd.scratch (id int)""");
    }

    @AfterAll
    static void close() {
        pipeline.close();
    }

    private static Map<String, String> errors(Map<String, String> overrides) {
        return pipeline.sourceConnector().validate(overrides);
    }

    @Test
    void aGoodConfigurationPassesAndChangesNothing() {
        assertThat(errors(Map.of("database.password", "${env:DB_PASSWORD}", "database.sslmode", "disable")))
                .isEmpty();
        assertThat(pipeline.source().value("SELECT to_regnamespace('slotless')"))
                .isEqualTo("NULL");
    }

    @Test
    void anAddressWhereNothingListens() {
        assertThat(errors(Map.of("database.port", "" + Workspace.freePort())))
                .hasEntrySatisfying(
                        "database.hostname",
                        error -> assertThat(error).contains("refused").doesNotContain(Stack.PASSWORD));
    }

    /** PgBouncer keeps a client waiting for such a database. */
    @Tag(Matrix.DIRECT)
    @Test
    void aDatabaseThatDoesNotExist() {
        aBadSetting("database.dbname", "nowhere", "database.dbname", "does not exist");
    }

    @Test
    void aRoleThatMayNotInstall() {
        assertThat(errors(pipeline.source().asNewRole().sourceConnection()).get("database.user"))
                .contains("may not create", "slotless sql install");
    }

    @ParameterizedTest(name = "{0}={1}")
    @CsvSource(delimiter = '|', textBlock = """
            database.password   | wrong                    | database.password   | password authentication failed
            database.sslmode    | require                  | database.hostname   | SSL
            database.hostname   | 127.0.0.1:5432           | database.hostname   | database.port
            database.url        | jdbc:postgresql:db       | database.url        | not both
            table.include.list  | t                        | table.include.list  | No table matches
            table.include.list  | ' , '                    | table.include.list  | It is missing
            table.include.list  | public.(t                | table.include.list  | not a regular expression
            table.include.list  | odd.parent               | table.include.list  | inherit
            table.include.list  | odd.scratch              | table.include.list  | unlogged
            table.include.list  | odd.deferred             | message.key.columns | deferrable
            column.exclude.list | \\Qpublic.t.v\\E         | column.exclude.list | PostgreSQL cannot read
            message.key.columns | public.t:nothing         | message.key.columns | no column nothing
            row.filters         | public.t: nothing = 1    | row.filters         | "nothing" does not exist
            row.filters         | public.u: id = 1         | row.filters         | not among the captured
            snapshot.mode       | sometimes                | snapshot.mode       | initial, no_data
            topic.prefix        | two words                | topic.prefix        | letters
            errors.tolerance    | all                      | errors.tolerance    | lost
            """)
    void aBadSetting(String key, String value, String blamed, String explanation) {
        Map<String, String> errors = errors(Map.of(key, value));

        assertThat(errors).containsOnlyKeys(blamed);
        assertThat(errors.get(blamed)).contains(explanation);
    }
}
