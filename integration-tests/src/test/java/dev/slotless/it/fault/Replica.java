package dev.slotless.it.fault;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.jdbc.Sql;
import java.util.List;

/** A destination database whose tables are audited. */
final class Replica implements AutoCloseable {
    enum Action {
        INSERT,
        UPDATE,
        DELETE,
        CLEAR
    }

    /** What one of the destination's transactions did to a row. A deleted row is given as it was. */
    record Write(long commit, Action action, RowVersion row) {}

    private final Link link;

    Replica(TestDatabase database) {
        database.execute(WorkloadTable.DEFINITIONS, Sql.resource(Replica.class, "audit.sql"));
        link = new Link(database);
    }

    static List<RowVersion> rows(Link link, WorkloadTable table) {
        return link.list(
                "SELECT id, version, tx FROM " + table,
                row -> new RowVersion(table, row.getLong(1), row.getInt(2), row.getLong(3)));
    }

    List<RowVersion> rows(WorkloadTable table) {
        return rows(link, table);
    }

    /** In the order in which they were made. */
    List<Write> writes() {
        return link.list(
                "SELECT commit_id, action, table_name, id, version, tx FROM audit.writes ORDER BY seq", row -> {
                    RowVersion change = new RowVersion(
                            WorkloadTable.named(row.getString(3)), row.getLong(4), row.getInt(5), row.getLong(6));
                    return new Write(Long.parseLong(row.getString(1)), Action.valueOf(row.getString(2)), change);
                });
    }

    /** Whether something has arrived that was written after this id was given out. */
    boolean hasPassed(long id) {
        return link.number("SELECT coalesce(max(id), 0) FROM live.entries") > id;
    }

    /** The server's time. */
    String now() {
        return link.list("SELECT clock_timestamp()", row -> row.getString(1)).get(0);
    }

    long rowsUntouchedSince(WorkloadTable table, String time) {
        return link.number("SELECT count(*) FROM " + table + " WHERE written_at < ?::timestamptz", time);
    }

    @Override
    public void close() {
        link.close();
    }
}
