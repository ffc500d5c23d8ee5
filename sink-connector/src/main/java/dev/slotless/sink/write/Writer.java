package dev.slotless.sink.write;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.sink.change.Change;
import dev.slotless.sink.table.Binder;
import dev.slotless.sink.table.Binding;
import dev.slotless.sink.table.Placed;
import dev.slotless.sink.table.Row;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Writes changes to their tables, inside the caller's transaction. */
public final class Writer {
    private final Binder binder = new Binder();

    /** Writes table by table with set-based statements. A constraint may object to that order, and no record is named. */
    public void writeFolded(Connection connection, List<Placed> changes) throws SQLException {
        Map<TableName, List<Placed>> byTable = new LinkedHashMap<>();
        for (Placed placed : changes) {
            byTable.computeIfAbsent(placed.change().destination(), name -> new ArrayList<>())
                    .add(placed);
        }
        for (List<Placed> group : byTable.values()) {
            write(connection, group);
        }
    }

    /** Writes one change at a time, so that constraints see the source's order and a refusal names its record. */
    public void writeInOrder(Connection connection, List<Placed> changes) throws SQLException {
        for (Placed placed : changes) {
            try {
                write(connection, List.of(placed));
            } catch (SQLException e) {
                if (Failure.of(e).isTransient()) {
                    throw e;
                }
                throw placed.change().refused(Refusals.explain(e));
            }
        }
    }

    private void write(Connection connection, List<Placed> changes) throws SQLException {
        List<Row> run = new ArrayList<>();
        for (Placed placed : changes) {
            Change change = placed.change();
            if (change.isTruncate()) {
                run.clear();
                // Unlike TRUNCATE, this blocks no reader and shows none an empty table before the commit.
                Sql.execute(connection, "DELETE FROM " + change.destination().quoted());
                continue;
            }
            Row row = binder.bind(change, placed.placement());
            if (!run.isEmpty() && !run.get(0).binding().equals(row.binding())) {
                writeRun(connection, run);
                run.clear();
            }
            run.add(row);
        }
        if (!run.isEmpty()) {
            writeRun(connection, run);
        }
    }

    private static void writeRun(Connection connection, List<Row> run) throws SQLException {
        Binding binding = run.get(0).binding();
        if (binding.key().isEmpty()) {
            KeylessWrites.write(connection, binding, run);
        } else {
            KeyedWrites.write(connection, binding, run);
        }
    }
}
