package dev.slotless.sink.plan;

import static java.util.stream.Collectors.joining;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.sink.decode.Change;
import dev.slotless.sink.decode.Change.Origin;
import dev.slotless.sink.decode.RecordRefusedException;
import dev.slotless.sink.plan.CommitBuffer.Segment;
import dev.slotless.sink.plan.RowChange.Expectation;
import dev.slotless.sink.plan.RowStore.Cause;
import dev.slotless.sink.plan.RowStore.Rejection;
import dev.slotless.sink.schema.Table.ForeignKey;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The destination rejects a change, and neither another order nor reading on can help. */
public final class WriteRejectedException extends RecordRefusedException {
    /** Why the change cannot wait any longer. */
    enum Circumstance {
        /** Changes do not come in the source's order, so none waits. */
        UNORDERED,
        /** A snapshot is under way, so parents may be missing for long. */
        LOAD,
        /** More changes wait than memory may hold. */
        OVERFLOW,
        WINDOW_END
    }

    private static final String SUSPEND =
            "Set foreign.keys=suspend, and the sink drops the constraint until the snapshot is complete";
    private static final String DEFER = "DEFERRABLE, or let the sink do so with foreign.keys=defer";
    private static final String STRICT =
            ". Something else has changed the destination: put the row right, or set apply.strict=false to heal it";

    private final transient @Nullable TableName table;
    private final transient @Nullable ForeignKey foreignKey;
    private final Circumstance circumstance;

    private WriteRejectedException(
            Origin origin,
            @Nullable TableName table,
            String reason,
            boolean badRecord,
            @Nullable ForeignKey foreignKey,
            Circumstance circumstance) {
        super(origin, table, reason, badRecord);
        this.table = table;
        this.foreignKey = foreignKey;
        this.circumstance = circumstance;
    }

    /** Keys and unique values depend on other rows, so they can reject a record that has nothing wrong with it. */
    static WriteRejectedException ofChange(
            RowChange change, Rejection rejection, List<String> columns, Circumstance circumstance) {
        String reason = switch (rejection.cause()) {
            case MISSING_ROW -> missingRow(change);
            case MISMATCH ->
                change.expects() == Expectation.NO_ROW
                        ? "It is an insert, and the table already has a row with its key" + STRICT
                        : "It is an update or delete, and did not find exactly one row" + STRICT;
            default ->
                (columns.isEmpty() ? "" : "At fault is column " + quoted(columns.stream()) + ". ")
                        + explain(rejection, circumstance);
        };
        boolean bad = rejection.cause() == Cause.VALUE || rejection.cause() == Cause.MISSING_ROW;
        return new WriteRejectedException(
                change.origin(), change.table(), reason, bad, rejection.foreignKey(), circumstance);
    }

    static WriteRejectedException ofSegment(Segment segment, Rejection rejection, Circumstance circumstance) {
        String reason = "A constraint refused the changes that end with it. " + explain(rejection, circumstance);
        return new WriteRejectedException(segment.last(), null, reason, false, rejection.foreignKey(), circumstance);
    }

    static WriteRejectedException ofReload(Change truncate, ForeignKey key, boolean ordered) {
        String reason = "It empties the table for a snapshot, and the " + key
                + " would change rows that the source still has. "
                + (ordered ? SUSPEND : "Drop the constraint in the destination until the snapshot is complete");
        return new WriteRejectedException(
                truncate.origin(), truncate.destination(), reason, false, key, Circumstance.LOAD);
    }

    private static String missingRow(RowChange change) {
        List<Integer> sent = change.sentPlaces();
        Stream<String> omitted = IntStream.range(0, change.after().size())
                .filter(place -> !sent.contains(place))
                .mapToObj(place -> change.binding().column(place).name());
        return "It omits the unchanged value of column " + quoted(omitted)
                + ", and the table has no row with its key to keep that from. Copy the missing rows from the source; if"
                + " the source has deleted this one since, any row with its key will do. Or, with apply.mode=rows, send"
                + " such records to a dead-letter queue and run slotless.resnapshot for the table in the source";
    }

    private static String quoted(Stream<String> columns) {
        return columns.map(Sql::identifier).collect(joining(", "));
    }

    private static String explain(Rejection rejection, Circumstance circumstance) {
        return rejection.problem() + ". " + remedy(rejection, circumstance);
    }

    private static String remedy(Rejection rejection, Circumstance circumstance) {
        if (circumstance == Circumstance.UNORDERED || !rejection.dependsOnOrder()) {
            return rejection.remedy();
        }
        if (rejection.cause() == Cause.UNIQUE) {
            return "Correct the row in its way, or make the constraint DEFERRABLE if the source's is";
        }
        return switch (circumstance) {
            case LOAD -> "A snapshot is under way, which can bring a child before its parent. " + SUSPEND;
            case OVERFLOW ->
                "More changes wait for later ones than the sink keeps in memory. Make the constraint " + DEFER
                        + ". One that is RESTRICT takes foreign.keys=suspend";
            default ->
                "It is still violated at the end of the source's window. Correct the rows in which the destination"
                        + " differs from the source. If the source's constraint is deferred, make this one " + DEFER;
        };
    }

    /** Whether schema evolution might find that a column does not fit. */
    public boolean mayBeAboutValues() {
        return foreignKey == null;
    }

    @Nullable
    ForeignKey foreignKey() {
        return foreignKey;
    }

    Circumstance circumstance() {
        return circumstance;
    }

    RecordRefusedException cannotRelax(String answer) {
        String reason = "The " + foreignKey + " is violated, and the sink cannot defer or drop it: " + answer
                + ". Make connection.username the table's owner, and let it create and write cdc_foreign_keys";
        return new RecordRefusedException(origin(), table, reason, false);
    }
}
