package dev.slotless.it.fault;

import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** An open transaction in the source, which remembers what it has changed. */
final class Transaction {
    private final Connection connection;
    private final long tx;
    private final List<RowVersion> changes = new ArrayList<>();

    Transaction(Connection connection, long tx) throws SQLException {
        this.connection = connection;
        this.tx = tx;
        Sql.script(connection, "BEGIN");
    }

    void insert(WorkloadTable table, List<Long> ids) throws SQLException {
        Object array = ids.toArray(Long[]::new);
        Sql.execute(connection, "INSERT INTO " + table + " SELECT unnest(?::bigint[]), 1, ?", array, tx);
        ids.forEach(id -> changes.add(new RowVersion(table, id, 1, tx)));
    }

    void update(WorkloadTable table, long id) throws SQLException {
        changeKey(table, id, id);
    }

    void changeKey(WorkloadTable table, long id, long newId) throws SQLException {
        String update = "UPDATE " + table + " SET id = ?, version = version + 1, tx = ? WHERE id = ? RETURNING version";
        int version = Sql.first(connection, update, row -> row.getInt(1), newId, tx, id)
                .orElseThrow();
        if (newId != id) {
            changes.add(new RowVersion(table, id, RowVersion.DELETED, tx));
        }
        changes.add(new RowVersion(table, newId, version, tx));
    }

    void delete(WorkloadTable table, long id) throws SQLException {
        Sql.execute(connection, "DELETE FROM " + table + " WHERE id = ?", id);
        changes.add(new RowVersion(table, id, RowVersion.DELETED, tx));
    }

    /** Inserts a row under a savepoint, and takes it back. */
    void insertInVain(WorkloadTable table, long id) throws SQLException {
        Sql.script(
                connection, "SAVEPOINT s; INSERT INTO %s VALUES (%d, 1, %d); ROLLBACK TO s".formatted(table, id, tx));
    }

    void linger(double seconds) throws SQLException {
        Sql.execute(connection, "SELECT pg_sleep(?)", seconds);
    }

    void end(boolean commit) throws SQLException {
        Sql.script(connection, commit ? "COMMIT" : "ROLLBACK");
    }

    List<RowVersion> changes() {
        return changes;
    }
}
