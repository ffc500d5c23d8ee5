package dev.slotless.source.catalog;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One connector's rows in {@code cdc_gaps}. A null table stands for the whole connector. */
public final class CaptureGapStore {
    private static final String OPEN = "connector_name = ? AND table_name IS NOT DISTINCT FROM ? AND remedy IS NULL";

    private final Connection connection;
    private final String connector;

    public CaptureGapStore(Connection connection, String connector) {
        this.connection = connection;
        this.connector = connector;
    }

    /** Records a gap only once, however often the task restarts and finds it again. */
    public void record(@Nullable TableName table, String cause) throws SQLException {
        if (!open(table).contains(cause)) {
            Sql.execute(
                    connection,
                    "INSERT INTO slotless.cdc_gaps (connector_name, table_name, cause) VALUES (?, ?, ?)",
                    connector,
                    Objects.toString(table, null),
                    cause);
        }
    }

    List<String> open(@Nullable TableName table) throws SQLException {
        return Sql.list(
                connection,
                "SELECT cause FROM slotless.cdc_gaps WHERE " + OPEN,
                row -> row.getString(1),
                connector,
                Objects.toString(table, null));
    }

    public void close(@Nullable TableName table, String remedy) throws SQLException {
        Sql.execute(
                connection,
                "UPDATE slotless.cdc_gaps SET remedy = ? WHERE " + OPEN,
                remedy,
                connector,
                Objects.toString(table, null));
    }
}
