package dev.slotless.sink.transaction;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.TableName;
import java.sql.SQLException;
import java.util.Optional;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** A foreign key's name, and the table that refers through it. */
record ForeignKey(TableName table, String name) {
    private static final String VIOLATION = "23503";

    static boolean objects(SQLException e) {
        return Failure.state(e).equals(VIOLATION);
    }

    /** The foreign key that a failure comes from, if any. */
    static Optional<ForeignKey> behind(SQLException e) {
        ServerErrorMessage server = objects(e) && e instanceof PSQLException p ? p.getServerErrorMessage() : null;
        return server == null
                        || server.getSchema() == null
                        || server.getTable() == null
                        || server.getConstraint() == null
                ? Optional.empty()
                : Optional.of(
                        new ForeignKey(new TableName(server.getSchema(), server.getTable()), server.getConstraint()));
    }

    @Override
    public String toString() {
        return "foreign key " + name + " of table " + table;
    }
}
