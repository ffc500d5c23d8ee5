package dev.slotless.sink.write;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.TableName;
import dev.slotless.sink.change.RecordRefused;
import java.sql.SQLException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Says why the destination refused a write and what to do about it, without the row's values. */
public final class Refusals {
    private Refusals() {}

    /** {@code columns} is empty, or a sentence that names them. */
    public static RecordRefused of(SinkRecord record, @Nullable TableName table, SQLException e, String columns) {
        // Keys and unique values depend on other rows, so they can refuse a record that has nothing wrong with it.
        boolean ownFault = Failure.of(e) == Failure.DATA && !Failure.state(e).matches("2300[01]|2350[35]|23P01");
        String reason = columns + explain(e);
        return ownFault ? RecordRefused.bad(record, table, reason) : new RecordRefused(record, table, reason);
    }

    public static String explain(SQLException e) {
        String state = Failure.state(e);
        if (state.startsWith("22")) {
            // The server's own message can quote the value.
            return "A value " + fault(state) + " (SQLSTATE " + state + "). Give the column the source's type";
        }
        return "The destination answered: " + Failure.describe(e) + ". " + remedy(state);
    }

    private static String fault(String state) {
        return switch (state) {
            case "22001" -> "is too long for its column";
            case "22026" -> "has not the length of its column";
            case "22003", "22008", "22015" -> "is out of its column's range";
            default -> "is not valid for its column's type";
        };
    }

    private static String remedy(String state) {
        return switch (state) {
            case "23503", "23505", "23P01" ->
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
