package dev.slotless.sink.postgres;

import static java.util.Objects.requireNonNullElse;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.TableName;
import dev.slotless.sink.plan.RowStore.Cause;
import dev.slotless.sink.plan.RowStore.Rejection;
import dev.slotless.sink.schema.Table.ForeignKey;
import java.sql.SQLException;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** A statement has failed. The message says why and what to do. There is no cause, since its message could quote a row. */
public final class DestinationException extends RuntimeException {
    private final transient SQLException failure;

    DestinationException(SQLException failure) {
        super(problem(failure) + ". " + remedy(Failure.state(failure)));
        this.failure = failure;
    }

    /** Whether waiting can be enough. */
    public boolean isTransient() {
        return Failure.of(failure).isTransient();
    }

    /** Whether a value or a constraint is at fault, and so one of the records. */
    public boolean isAboutData() {
        return Failure.of(failure) == Failure.DATA;
    }

    /** Keys and unique values depend on other rows, so they can reject a record that has nothing wrong with it. */
    public boolean isBadRecord() {
        return rejection().cause() == Cause.VALUE;
    }

    /** The server's answer, unless that can quote a value. */
    public String answer() {
        return state().startsWith("22") ? "SQLSTATE " + state() : Failure.describe(failure);
    }

    String state() {
        return Failure.state(failure);
    }

    SQLException failure() {
        return failure;
    }

    Rejection rejection() {
        Cause cause = switch (state()) {
            case "23503", "23001" -> Cause.FOREIGN_KEY;
            case "23505", "23P01" -> Cause.UNIQUE;
            case "23000" -> Cause.OTHER;
            default -> isAboutData() ? Cause.VALUE : Cause.OTHER;
        };
        ServerErrorMessage server = failure instanceof PSQLException e ? e.getServerErrorMessage() : null;
        String column = server == null ? null : server.getColumn();
        String constraint = null;
        ForeignKey key = null;
        if (server != null && server.getSchema() != null && server.getTable() != null) {
            constraint = requireNonNullElse(server.getConstraint(), "");
            if (cause == Cause.FOREIGN_KEY) {
                key = new ForeignKey(new TableName(server.getSchema(), server.getTable()), constraint);
            }
        }
        return new Rejection(cause, problem(failure), remedy(state()), column, constraint, key);
    }

    private static String problem(SQLException e) {
        String state = Failure.state(e);
        if (!state.startsWith("22")) {
            return "The destination answered: " + Failure.describe(e);
        }
        String fault = switch (state) {
            case "22001" -> "is too long for its column";
            case "22026" -> "has not the length of its column";
            case "22003", "22008", "22015" -> "is out of its column's range";
            default -> "is not valid for its column's type";
        };
        return "A value " + fault + " (SQLSTATE " + state + ")";
    }

    private static String remedy(String state) {
        if (state.startsWith("22")) {
            return "Give the column the source's type";
        }
        return switch (state) {
            case "23503", "23001", "23505", "23P01" ->
                "With apply.mode=rows only the changes of one key keep their order, so this constraint can refuse rows"
                        + " that the source accepted. Use apply.mode=transactions with the source's topic.mode=single, drop"
                        + " the constraint in the destination, or correct the row in its way";
            case "42501" ->
                "Grant connection.username SELECT, INSERT, UPDATE and DELETE on the table and USAGE on its schema,"
                        + " and exempt it from row security";
            default ->
                state.startsWith("23")
                        ? "Relax the constraint so that it accepts the source's rows"
                        : "Correct that in the destination";
        };
    }
}
