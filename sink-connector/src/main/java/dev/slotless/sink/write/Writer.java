package dev.slotless.sink.write;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.record.Mark;
import dev.slotless.record.Operation;
import dev.slotless.sink.change.Change;
import dev.slotless.sink.change.RecordRefused;
import dev.slotless.sink.table.Binder;
import dev.slotless.sink.table.Binding;
import dev.slotless.sink.table.Placed;
import dev.slotless.sink.table.Row;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;

/** Writes changes to their tables, inside the caller's transaction. */
public final class Writer {
    private static final String STRICT_REMEDY =
            ". Something else has changed the destination: put the row right, or set apply.strict=false to heal it";

    private final Binder binder = new Binder(false);
    private final Healed healed;
    private final boolean strict;

    /** A strict writer refuses a change that does not find its row as the source had it. Any other heals the row. */
    public Writer(boolean strict, LongAdder healedRows) {
        healed = new Healed(healedRows);
        this.strict = strict;
    }

    public Healed healed() {
        return healed;
    }

    /** Like {@link #writeFolded} and quicker, but it may fail where that would heal a row. */
    public void writePlainly(Connection connection, List<Placed> changes) throws SQLException {
        for (List<Placed> group : byTable(changes)) {
            write(connection, group, true);
        }
    }

    /** Writes table by table with set-based statements. A constraint may object to that order, and no record is named. */
    public void writeFolded(Connection connection, List<Placed> changes) throws SQLException {
        for (List<Placed> group : byTable(changes)) {
            write(connection, group, false);
        }
    }

    private static Collection<List<Placed>> byTable(List<Placed> changes) {
        Map<TableName, List<Placed>> byTable = new LinkedHashMap<>();
        for (Placed placed : changes) {
            byTable.computeIfAbsent(placed.change().destination(), name -> new ArrayList<>())
                    .add(placed);
        }
        return byTable.values();
    }

    /** Writes one change at a time, so that constraints see the source's order and a refusal names its record. */
    public void writeInOrder(Connection connection, List<Placed> changes) throws SQLException {
        for (Placed placed : changes) {
            try {
                write(connection, List.of(placed), false);
            } catch (SQLException e) {
                if (Failure.of(e).isTransient()) {
                    throw e;
                }
                throw refusal(connection, placed, e);
            }
        }
    }

    private RecordRefused refusal(Connection connection, Placed placed, SQLException e) throws SQLException {
        Change change = placed.change();
        if (e instanceof PartialRows.Missing) {
            return change.bad(String.valueOf(e.getMessage()));
        }
        if (e instanceof Mismatch) {
            return change.refused(mismatch(change.event().operation()));
        }
        String blame = Failure.of(e) == Failure.DATA && !change.isTruncate()
                ? blame(connection, binder.bind(change, placed.placement()), e)
                : "";
        return Refusals.of(change.origin(), change.destination(), e, blame);
    }

    /** Why a strict sink refuses a change. */
    public static String mismatch(Operation operation) {
        return operation == Operation.CREATE
                ? "It is an insert, and the table already has a row with its key" + STRICT_REMEDY
                : "It is an update or delete, and did not find exactly one row" + STRICT_REMEDY;
    }

    /** A sentence that names the columns at fault, or nothing. It rolls the transaction back. */
    public static String blame(Connection connection, Row row, SQLException e) throws SQLException {
        List<String> columns = Culprit.columns(connection, row, e);
        return columns.isEmpty()
                ? ""
                : columns.stream().map(Sql::identifier).collect(Collectors.joining(", ", "At fault is column ", ". "));
    }

    private void write(Connection connection, List<Placed> changes, boolean plainly) throws SQLException {
        List<Row> run = new ArrayList<>();
        boolean loading = false;
        for (Placed placed : changes) {
            Change change = placed.change();
            if (change.isTruncate()) {
                run.clear();
                // Unlike TRUNCATE, this blocks no reader and shows none an empty table before the commit.
                Sql.execute(connection, "DELETE FROM " + change.destination().quoted());
                continue;
            }
            Row row = binder.bind(change, placed.placement());
            boolean rowLoading = change.event().marks().contains(Mark.LOADING);
            if (!run.isEmpty()
                    && (rowLoading != loading || !run.get(0).binding().equals(row.binding()))) {
                writeRun(connection, run, loading, plainly);
                run.clear();
            }
            run.add(row);
            loading = rowLoading;
        }
        if (!run.isEmpty()) {
            writeRun(connection, run, loading, plainly);
        }
    }

    /** While a snapshot runs, a change may well come before its row. */
    private void writeRun(Connection connection, List<Row> run, boolean loading, boolean plainly) throws SQLException {
        Optional<List<PlainWrite>> writes = plainly ? net(run, loading).writes() : Optional.empty();
        if (writes.isEmpty()) {
            writeHealing(connection, run, loading);
            return;
        }
        for (PlainWrite write : writes.get()) {
            write.run(connection);
        }
    }

    private static NetChanges net(List<Row> run, boolean loading) {
        NetChanges net = new NetChanges(run.get(0).binding());
        // A chunk of a snapshot mostly meets none of its rows, and COPY takes half the time of an upsert.
        boolean chunk = run.size() >= PlainWrite.FEWEST_ROWS_TO_COPY
                && run.stream().allMatch(row -> row.operation() == Operation.READ);
        for (Row row : run) {
            net.add(
                    chunk ? Operation.CREATE : loading ? Operation.READ : row.operation(),
                    !row.isDelete(),
                    row.isDelete() ? row.before() : row.after());
        }
        return net;
    }

    private void writeHealing(Connection connection, List<Row> run, boolean loading) throws SQLException {
        Binding binding = run.get(0).binding();
        int mismatches;
        if (binding.key().isEmpty()) {
            mismatches = KeylessWrites.write(connection, binding, run);
        } else {
            mismatches = loading ? 0 : KeyedWrites.mismatches(connection, binding, run);
            KeyedWrites.write(connection, binding, run);
        }
        if (mismatches > 0 && !loading) {
            if (strict) {
                throw new Mismatch();
            }
            healed.add(binding.table().name(), mismatches);
        }
    }
}
