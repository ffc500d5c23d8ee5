package dev.slotless.sink.transaction;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.sink.checkpoint.CheckpointTable;
import dev.slotless.sink.transaction.Objection.Circumstance;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Defers or drops the foreign keys that object, as far as the policy allows, and restores them. Each change commits
 * with its row of {@code cdc_foreign_keys}, so whichever task comes next knows what is owed.
 */
public final class ForeignKeys {
    public static final String SETTING = "foreign.keys";

    /** What the sink may do to a foreign key. Each allows what the one before it does. */
    public enum Policy {
        KEEP,
        DEFER,
        SUSPEND
    }

    private static final Logger LOG = LoggerFactory.getLogger(ForeignKeys.class);
    private static final String TABLE = "cdc_foreign_keys";
    private static final int FORMAT = 1;

    // A partition's constraint can only be changed through the one that it was derived from.
    private static final String FIND = """
            WITH RECURSIVE line AS (
                SELECT oid, conparentid FROM pg_constraint WHERE conrelid = to_regclass(?) AND conname = ?
                UNION ALL
                SELECT c.oid, c.conparentid FROM line JOIN pg_constraint c ON c.oid = line.conparentid
            )
            SELECT nspname, relname, conname, pg_get_constraintdef(c.oid), obj_description(c.oid, 'pg_constraint'),
                   condeferrable
            FROM line JOIN pg_constraint c USING (oid)
            JOIN pg_class ON pg_class.oid = conrelid
            JOIN pg_namespace ON pg_namespace.oid = relnamespace
            WHERE c.conparentid = 0 AND contype = 'f'
            """;

    // The first definition is the user's: a later one has been made deferrable.
    private static final String RECORD = """
            INSERT INTO cdc_foreign_keys
                (connector_name, table_schema, table_name, constraint_name, definition, comment, dropped, until_offset)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (connector_name, table_schema, table_name, constraint_name)
            DO UPDATE SET dropped = excluded.dropped, until_offset = excluded.until_offset
            """;

    private static final String TAKE = """
            DELETE FROM cdc_foreign_keys
            WHERE connector_name = ? AND until_offset <= ? AND (? OR NOT dropped)
            RETURNING table_schema, table_name, constraint_name, definition, comment, dropped, format
            """;

    private record Definition(
            ForeignKey key, String text, @Nullable String comment) {
        String alter() {
            return "ALTER TABLE " + key.table().quoted();
        }

        String name() {
            return Sql.identifier(key.name());
        }
    }

    private record Present(Definition definition, boolean deferrable) {}

    private record Owed(Definition definition, boolean dropped, int format) {}

    private final String connector;
    private final Policy policy;

    public ForeignKeys(String connector, Policy policy) {
        this.connector = connector;
        this.policy = policy;
    }

    /**
     * Takes an objecting foreign key out of the way, until a window ends at or behind the offset.
     *
     * @return false if it is no foreign key's objection, or the policy allows nothing that could help
     */
    public boolean relax(Connection connection, Objection objection, long untilOffset) throws SQLException {
        Optional<ForeignKey> key = policy == Policy.KEEP ? Optional.empty() : objection.foreignKey();
        Present present = key.isEmpty() ? null : find(connection, key.get()).orElse(null);
        if (present == null) {
            return false;
        }
        Circumstance circumstance = objection.circumstance();
        boolean drop = policy == Policy.SUSPEND
                && (circumstance == Circumstance.LOAD
                        || (circumstance == Circumstance.OVERFLOW && present.deferrable()));
        if (!drop && present.deferrable()) {
            return false;
        }
        Definition definition = present.definition();
        try {
            record(connection, definition, drop, untilOffset);
            run(
                    connection,
                    definition.alter()
                            + (drop
                                    ? " DROP CONSTRAINT " + definition.name()
                                    : " ALTER CONSTRAINT " + definition.name() + " DEFERRABLE"));
        } catch (SQLException e) {
            if (Failure.of(e).isTransient()) {
                throw e;
            }
            throw objection.refusal("The " + definition.key() + " objects, and the sink cannot set it aside: "
                    + Failure.describe(e) + ". Make connection.username the table's owner, and let it create and write "
                    + TABLE);
        }
        return true;
    }

    /** At the end of a window, with no check pending. Dropped keys stay away while a snapshot is owed. */
    public void restore(Connection connection, Piece piece) throws SQLException {
        restore(connection, piece.nextOffset(), !piece.loading());
    }

    /** For when the task stops on a refusal, which deferring has evidently not helped with. */
    public void restoreDeferred(Connection connection) throws SQLException {
        restore(connection, Long.MAX_VALUE, false);
    }

    private void restore(Connection connection, long offset, boolean alsoDropped) throws SQLException {
        if (!CheckpointTable.exists(connection, TABLE)) {
            return;
        }
        List<Owed> due = Sql.list(
                connection,
                TAKE,
                row -> new Owed(definition(row), row.getBoolean(6), row.getInt(7)),
                connector,
                offset,
                alsoDropped);
        for (Owed owed : due) {
            if (owed.format() > FORMAT) {
                throw new ConnectException("A row of " + TABLE + " has format " + owed.format()
                        + ", and this version of Slotless reads up to " + FORMAT + ". Upgrade it.");
            }
            restore(connection, owed);
        }
    }

    /** Leaves alone what somebody else has restored or removed in the meantime. */
    private static void restore(Connection connection, Owed owed) throws SQLException {
        Definition definition = owed.definition();
        boolean present = find(connection, definition.key()).isPresent();
        try {
            if (present && !owed.dropped()) {
                run(connection, definition.alter() + " ALTER CONSTRAINT " + definition.name() + " NOT DEFERRABLE");
            } else if (!present && owed.dropped()) {
                run(connection, definition.alter() + " ADD CONSTRAINT " + definition.name() + " " + definition.text());
                Sql.script(
                        connection,
                        "COMMENT ON CONSTRAINT " + definition.name() + " ON "
                                + definition.key().table().quoted() + " IS " + Sql.literal(definition.comment()));
            }
        } catch (SQLException e) {
            if (Failure.of(e).isTransient()) {
                throw e;
            }
            throw new ConnectException("Cannot restore the " + definition.key() + ": " + Failure.describe(e)
                    + ". Correct the rows in which the destination differs from the source, or give the constraint up by"
                    + " deleting its row from " + TABLE + ". Then restart the task.");
        }
    }

    private void record(Connection connection, Definition definition, boolean dropped, long untilOffset)
            throws SQLException {
        if (!CheckpointTable.exists(connection, TABLE)) {
            CheckpointTable.create(connection, Sql.resource(ForeignKeys.class, "foreign-keys.sql"));
        }
        ForeignKey key = definition.key();
        Sql.execute(
                connection,
                RECORD,
                connector,
                key.table().schema(),
                key.table().table(),
                key.name(),
                definition.text(),
                definition.comment(),
                dropped,
                untilOffset);
    }

    /** With an empty search path, so that the definition names its parent's schema. */
    private static Optional<Present> find(Connection connection, ForeignKey key) throws SQLException {
        Savepoint before = connection.setSavepoint();
        Sql.script(connection, "SET LOCAL search_path = ''");
        Optional<Present> found = Sql.first(
                connection,
                FIND,
                row -> new Present(definition(row), row.getBoolean(6)),
                key.table().quoted(),
                key.name());
        connection.rollback(before);
        connection.releaseSavepoint(before);
        return found;
    }

    private static Definition definition(ResultSet row) throws SQLException {
        ForeignKey key = new ForeignKey(new TableName(row.getString(1), row.getString(2)), row.getString(3));
        return new Definition(key, row.getString(4), row.getString(5));
    }

    private static void run(Connection connection, String statement) throws SQLException {
        LOG.info("Running {}", statement);
        Sql.script(connection, statement);
    }
}
