package dev.slotless.source.catalog;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Replaces the triggers of format 1, of all connectors' tables. See {@code upgrade.sql}. */
final class TriggerUpgrade {
    private static final Logger LOG = LoggerFactory.getLogger(TriggerUpgrade.class);

    private record OldTriggers(int id, TableName name, boolean replaceable) {}

    private final Connection connection;
    private final CaptureFunctions capture;
    private final Set<TableName> warned = new HashSet<>();
    private boolean finished;

    TriggerUpgrade(Connection connection, CaptureFunctions capture) {
        this.connection = connection;
        this.capture = capture;
    }

    /** A table that is in use keeps its old triggers, which go on logging, until a later call. */
    void upgradeRemaining() throws SQLException {
        finished = finished || !Sql.test(connection, "SELECT slotless.is_upgrading()");
        if (finished) {
            return;
        }
        List<OldTriggers> tables = Sql.list(
                connection,
                "SELECT * FROM slotless.tables_to_upgrade()",
                row -> new OldTriggers(
                        row.getInt(1), new TableName(row.getString(2), row.getString(3)), row.getBoolean(4)));
        for (OldTriggers table : tables) {
            if (table.replaceable() && tryInTransaction("SELECT slotless.attach(" + table.id() + ")")) {
                LOG.info("Replaced the triggers of table {}", table.name());
            } else if (warned.add(table.name())) {
                LOG.warn(
                        "Table {} keeps the triggers of the previous version {}",
                        table.name(),
                        table.replaceable()
                                ? "until its open transactions or its vacuum have ended"
                                : "because this role does not own it. To replace them, " + Remedies.ASK_A_DBA);
            }
        }
        var unused = tryInTransaction("SELECT slotless.finish_upgrade()");
    }

    /** Returns false if it timed out on a lock. */
    private boolean tryInTransaction(String statement) throws SQLException {
        try {
            capture.begin();
            Sql.script(connection, statement + "; COMMIT");
            return true;
        } catch (SQLException e) {
            if (Failure.of(e) != Failure.CONTENTION) {
                throw e;
            }
            Sql.script(connection, "ROLLBACK");
            return false;
        }
    }
}
