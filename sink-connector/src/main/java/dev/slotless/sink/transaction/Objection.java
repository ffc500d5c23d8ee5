package dev.slotless.sink.transaction;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.TableName;
import dev.slotless.record.Operation;
import dev.slotless.sink.change.RecordRefused;
import dev.slotless.sink.table.Row;
import dev.slotless.sink.write.PartialRows;
import dev.slotless.sink.write.Refusals;
import dev.slotless.sink.write.Writer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** The destination refuses a change, and neither another order nor reading on will change its mind. */
public final class Objection extends RuntimeException {
    /** Why the sink gave up. */
    enum Circumstance {
        /** A snapshot is under way, so parents may be missing for long. */
        LOAD,
        /** More changes wait than memory may hold. */
        OVERFLOW,
        OTHER
    }

    private final transient SinkRecord origin;
    private final transient @Nullable TableName table;
    private final transient @Nullable ForeignKey foreignKey;
    private final Circumstance circumstance;
    private final String reason;

    private Objection(
            SinkRecord origin,
            @Nullable TableName table,
            @Nullable ForeignKey foreignKey,
            Circumstance circumstance,
            String reason) {
        super(null, null, false, false);
        this.origin = origin;
        this.table = table;
        this.foreignKey = foreignKey;
        this.circumstance = circumstance;
        this.reason = reason;
    }

    /** Rolls the transaction back, to look for the columns at fault. */
    static Objection to(Connection connection, Step step, SQLException e, Circumstance circumstance)
            throws SQLException {
        Operation operation = step.removes() ? Operation.DELETE : Operation.UPDATE;
        String columns = Failure.of(e) == Failure.DATA && step.kind() != Step.Kind.TRUNCATE
                ? Writer.blame(connection, new Row(step.binding(), operation, step.before(), step.after()), e)
                : "";
        return new Objection(
                step.origin(),
                step.table(),
                ForeignKey.behind(e).orElse(null),
                circumstance,
                columns + explain(e, circumstance));
    }

    static Objection toAll(Piece piece, SQLException e, Circumstance circumstance) {
        return new Objection(
                piece.last(),
                null,
                ForeignKey.behind(e).orElse(null),
                circumstance,
                "A constraint refused the changes that end with it. " + explain(e, circumstance));
    }

    static Objection toReload(SinkRecord origin, TableName table, ForeignKey cascading) {
        return new Objection(
                origin,
                table,
                cascading,
                Circumstance.LOAD,
                "It empties the table for a snapshot, and the " + cascading + " would delete rows that the source"
                        + " still has. " + suspendRemedy());
    }

    /** A row may be missing because the destination's cascade is ahead of the record that moves or deletes it. */
    static boolean isAboutOrder(SQLException e) {
        return ForeignKey.objects(e)
                || e instanceof PartialRows.Missing
                || Failure.state(e).equals("23505")
                || Failure.state(e).equals("23P01");
    }

    private static String explain(SQLException e, Circumstance circumstance) {
        if (e instanceof PartialRows.Missing) {
            return String.valueOf(e.getMessage());
        }
        if (!isAboutOrder(e)) {
            return Refusals.explain(e);
        }
        String answer = "The destination answered: " + Failure.describe(e) + ". ";
        if (!ForeignKey.objects(e)) {
            return answer + "Correct the row in its way, or make the constraint DEFERRABLE if the source's is";
        }
        return answer
                + switch (circumstance) {
                    case LOAD ->
                        "A snapshot is under way, which can bring a child before its parent. " + suspendRemedy();
                    case OVERFLOW ->
                        "More changes wait for later ones than the sink keeps in memory. Make the constraint"
                                + " DEFERRABLE, or let the sink do so with " + ForeignKeys.SETTING
                                + "=defer. One that is"
                                + " RESTRICT takes " + ForeignKeys.SETTING + "=suspend";
                    case OTHER ->
                        "It still objects at the end of the source's window. Correct the rows in which the destination"
                                + " differs from the source. If the source's constraint is deferred, make this one"
                                + " DEFERRABLE, or let the sink do so with " + ForeignKeys.SETTING + "=defer";
                };
    }

    private static String suspendRemedy() {
        return "Set " + ForeignKeys.SETTING
                + "=suspend, and the sink drops the constraint until the snapshot is complete";
    }

    /** Whether schema evolution might find that a column does not fit. */
    public boolean mayBeAboutValues() {
        return foreignKey == null;
    }

    Optional<ForeignKey> foreignKey() {
        return Optional.ofNullable(foreignKey);
    }

    Circumstance circumstance() {
        return circumstance;
    }

    public RecordRefused refusal() {
        return refusal(reason);
    }

    RecordRefused refusal(String why) {
        return new RecordRefused(origin, table, why);
    }
}
