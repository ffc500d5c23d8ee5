package dev.slotless.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlCommandTest {
    private static final String FLAT = """
            {
              "database.hostname": "db", "database.port": 5432, "database.dbname": "shop", "database.user": "cdc_reader",
              "database.password": "hunter2", "topic.prefix": "shop", "table.include.list": "public.orders",
              "name": "shop-source"
            }
            """;

    @TempDir
    private Path directory;

    private record Outcome(int status, String out, String err) {}

    @Test
    void theScriptCoversTheTablesAndTheUserOfTheFile() throws IOException {
        Outcome outcome = install(FLAT, UTF_8);

        assertThat(outcome.status()).isZero();
        assertThat(outcome.out()).contains("cdc_events", "orders", "cdc_reader").doesNotContain("hunter2");
        assertThat(run("sql", "install").out()).contains("cdc_events").doesNotContain("orders");
    }

    @Test
    void theExampleIsAcceptedWithItsPasswordFromAProvider() {
        Path example = Path.of("../config/employees-source.json");

        assertThat(run("sql", "install", "--config", example.toString()).out()).contains("employees");
    }

    @Test
    void theFormAndEncodingOfTheFileMakeNoDifference() throws IOException {
        Outcome plain = install(FLAT, UTF_8);

        assertThat(install("{\"name\": \"shop-source\", \"config\": " + FLAT + "}", UTF_8))
                .isEqualTo(plain);
        assertThat(install("\uFEFF" + FLAT.replace("\n", "\r\n"), UTF_8)).isEqualTo(plain);
        assertThat(install(FLAT, UTF_16)).isEqualTo(plain);
    }

    @Test
    void anAddressMayComeFromAProvider() throws IOException {
        assertThat(install(FLAT.replace("5432", "\"${env:DB_PORT}\""), UTF_8)).isEqualTo(install(FLAT, UTF_8));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            '"hunter2"'       | hunter2                  | not valid JSON at line 3
            public.orders     | public\\.orders          | Write each backslash twice
            '"public.orders"' | '["a", "b"]'             | table.include.list must be a string
            public.orders     | public.(orders           | table.include.list
            topic.prefix      | database.user            | Duplicate field
            cdc_reader        | ${env:DB_USER}           | database.user comes from a config provider
            '"name"'          | '"title"'                | has no "name"
            topic.prefix      | connector.class          | is not a source connector
            """)
    void aMistakeGivesOneLineAndNoScript(String right, String wrong, String message) throws IOException {
        Outcome outcome = install(FLAT.replace(right, wrong), UTF_8);

        assertThat(outcome.status()).isOne();
        assertThat(outcome.out()).isEmpty();
        assertThat(outcome.err())
                .hasLineCount(1)
                .contains("connector.json", message)
                .doesNotContain("hunter2");
    }

    @Test
    void anEmptyOrMissingFileIsNotTakenForNoSettings() throws IOException {
        assertThat(install("", UTF_8).err()).contains("holds no connector settings");
        assertThat(run("sql", "install", "--config", "absent.json").err()).contains("absent.json does not exist");
    }

    @Test
    void uninstallPrintsItsScript() {
        assertThat(run("sql", "uninstall").out()).containsIgnoringCase("DROP SCHEMA");
    }

    private Outcome install(String json, Charset charset) throws IOException {
        Path file = Files.writeString(directory.resolve("connector.json"), json, charset);
        return run("sql", "install", "--config", file.toString());
    }

    private static Outcome run(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Slotless.commandLine()
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(arguments);
        return new Outcome(status, out.toString(), err.toString());
    }
}
