package dev.slotless.jdbc;

import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** What an SQLSTATE says about trying again. */
public enum Failure {
    /** A deadlock, serialisation failure or lock timeout: the same transaction may pass next time. */
    CONTENTION,
    /** The database is away, full or read-only: wait, then connect again. */
    OUTAGE,
    /** A value or a constraint: one row is at fault. */
    DATA,
    /** Somebody has to act. */
    FATAL;

    // Shutdown, crash, start-up, idle session and transaction timeouts, read-only.
    private static final Set<String> OUTAGES = Set.of("57P01", "57P02", "57P03", "57P05", "25P03", "25P04", "25006");

    public static Failure of(SQLException e) {
        String state = state(e);
        if (state.startsWith("40") || state.equals("55P03")) {
            return CONTENTION;
        }
        if (state.startsWith("08") || state.startsWith("53") || OUTAGES.contains(state)) {
            return OUTAGE;
        }
        return state.startsWith("22") || state.startsWith("23") ? DATA : FATAL;
    }

    /** Whether waiting can be enough. */
    public boolean isTransient() {
        return this == CONTENTION || this == OUTAGE;
    }

    public static String state(SQLException e) {
        return Objects.requireNonNullElse(e.getSQLState(), "");
    }

    /**
     * The server's primary message with its SQLSTATE, and without the detail and context, which quote rows. A class 22
     * message can itself quote a value, so a caller that sent row values must not log that one.
     */
    public static String describe(SQLException e) {
        ServerErrorMessage server = e instanceof PSQLException p ? p.getServerErrorMessage() : null;
        return (server == null ? e.getMessage() : server.getMessage()) + " (SQLSTATE " + state(e) + ")";
    }
}
