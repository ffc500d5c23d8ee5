package dev.slotless.sink.evolution;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What one batch's transactions have found out so far. */
public final class Attempt {
    /** The first key of the advisory locks, "SLOU" in ASCII. The second is a hash of a table's name, or 0. */
    private static final int LOCK_SPACE = 0x534C4F55;

    private static final String LOCK = "SELECT pg_advisory_xact_lock(?, key) FROM unnest(?::int[]) AS key";

    @FunctionalInterface
    interface Preparation {
        void run(Connection connection) throws SQLException;
    }

    private final boolean afterRefusal;
    private final List<Preparation> preparations = new ArrayList<>();
    private final Set<Set<String>> tried = new HashSet<>();
    private boolean exclusive;

    /** With {@code afterRefusal}, the destination has refused this batch, and its values are worth a look. */
    public Attempt(boolean afterRefusal) {
        this.afterRefusal = afterRefusal;
    }

    /** After {@link Unsettled}, and in a transaction of its own: does what must be committed before the next try. */
    public void prepare(Connection connection) throws SQLException {
        exclusive = true;
        if (!preparations.isEmpty()) {
            Sql.execute(connection, LOCK, LOCK_SPACE, new int[] {0});
        }
        for (Preparation preparation : preparations) {
            preparation.run(connection);
        }
        preparations.clear();
    }

    /** Goes by names, since a table may not exist yet. Batches that change nothing do not wait for this lock. */
    void lock(Connection connection, Collection<TableName> tables) throws SQLException {
        if (exclusive) {
            int[] keys = tables.stream()
                    .mapToInt(table -> table.quoted().hashCode())
                    .sorted()
                    .toArray();
            Sql.execute(connection, LOCK, LOCK_SPACE, keys);
        }
    }

    void requireExclusive() {
        if (!exclusive) {
            throw new Unsettled();
        }
    }

    Unsettled after(Preparation preparation) {
        preparations.add(preparation);
        return new Unsettled();
    }

    /** False for statements that have been run, and evidently did not help. */
    boolean isFirstTry(Set<String> statements) {
        return tried.add(statements);
    }

    /** Whether tables may be altered. */
    public boolean isExclusive() {
        return exclusive;
    }

    public boolean afterRefusal() {
        return afterRefusal;
    }
}
