package dev.slotless.it.harness;

import java.sql.SQLException;

/** An unchecked {@link SQLException}, so that SQL fits in any lambda. */
public final class UncheckedSqlException extends RuntimeException {
    private final String state;

    public UncheckedSqlException(SQLException cause) {
        super(cause.getMessage(), cause);
        state = cause.getSQLState();
    }

    public String state() {
        return state;
    }
}
