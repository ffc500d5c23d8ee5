package dev.slotless.it.harness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** A run of the matrix is on what it says that it is on. */
class MatrixIT {
    @AutoClose
    private final TestPipeline pipeline = new TestPipeline();

    @Test
    @EnabledIfSystemProperty(named = "postgres.version", matches = ".+")
    void theServerHasTheVersionAskedFor() {
        assertThat(pipeline.source().value("SHOW server_version") + ".0")
                .isEqualTo(System.getProperty("postgres.version"));
    }

    @Test
    @EnabledIfSystemProperty(named = "kafka.version", matches = ".+")
    void theWorkerHasTheVersionAskedFor() {
        assertThat(Stack.worker().log()).contains("connect-runtime-" + System.getProperty("kafka.version") + ".jar");
    }

    @Test
    void aConnectorKeepsItsSessionUnlessAPoolerWasAskedFor() throws SQLException {
        Map<String, String> source = pipeline.source().sourceConnection();
        String sourceUrl = "jdbc:postgresql://%s:%s/%s"
                .formatted(source.get("database.hostname"), source.get("database.port"), source.get("database.dbname"));
        String sinkUrl = pipeline.destination().sinkConnection().get("connection.url");

        assertThat(List.of(keepsSettings(sourceUrl, pipeline.source()), keepsSettings(sinkUrl, pipeline.destination())))
                .containsOnly(!Matrix.isPooled());
    }

    private static boolean keepsSettings(String url, TestDatabase database) throws SQLException {
        try (Connection connection = DriverManager.getConnection(url, database.user(), database.password())) {
            Sql.script(connection, "SET lock_timeout = '7s'");
            return Sql.test(connection, "SELECT current_setting('lock_timeout') = '7s'");
        }
    }
}
