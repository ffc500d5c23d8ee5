package dev.slotless.source.read;

import dev.slotless.jdbc.Sql;
import dev.slotless.source.config.Lane;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A lane's row in {@code cdc_readers}, whose columns are described in {@code tables.sql}. */
record Registration(
        int readerId,
        String stream,
        boolean startOver,
        long originWindow,
        long firstWindow,
        long deliveredWindow,
        @Nullable String deliveredPosition,
        long publishedWindow,
        long snapshotsDone,
        long run,
        @Nullable String runOffset,
        @Nullable String seam) {

    static Registration of(Connection connection, String connectorName, Lane lane) throws SQLException {
        return Sql.first(
                        connection,
                        "SELECT * FROM slotless.register(?, ?, ?)",
                        row -> new Registration(
                                row.getInt("reader_id"),
                                row.getString("stream"),
                                row.getBoolean("start_over"),
                                row.getLong("origin_window"),
                                row.getLong("first_window"),
                                row.getLong("delivered_window"),
                                row.getString("delivered_position"),
                                row.getLong("published_window"),
                                row.getLong("snapshots_done"),
                                row.getLong("run"),
                                row.getString("run_offset"),
                                row.getString("seam")),
                        connectorName,
                        lane.number(),
                        lane.tasks())
                .orElseThrow();
    }
}
