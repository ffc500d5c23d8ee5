package dev.slotless.sink.transaction;

import dev.slotless.record.ChangeRecord.Image;
import dev.slotless.record.Mark;
import dev.slotless.record.Operation;
import dev.slotless.sink.change.Change;
import dev.slotless.sink.table.Binder;
import dev.slotless.sink.table.Binding;
import dev.slotless.sink.table.Placed;
import dev.slotless.sink.table.Row;
import dev.slotless.sink.table.Table;
import dev.slotless.sink.transaction.Step.Kind;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.sink.SinkRecord;

/** Makes steps of the changes of one destination transaction. */
final class Steps {
    private final Connection connection;
    private final Binder binder;
    private final Map<Long, Actions> actions = new HashMap<>();

    Steps(Connection connection, Binder binder) {
        this.connection = connection;
        this.binder = binder;
    }

    static boolean beginsKeyChange(Change change) {
        return isKeyChange(change, Operation.DELETE);
    }

    private static boolean isKeyChange(Change change, Operation half) {
        return change.event().operation() == half && change.event().marks().contains(Mark.KEY_CHANGE);
    }

    List<Step> of(List<Placed> changes) throws SQLException {
        List<Step> steps = new ArrayList<>(changes.size());
        Change previous = null;
        for (Placed placed : changes) {
            Change change = placed.change();
            Step step = step(placed);
            if (previous != null && beginsKeyChange(previous) && isKeyChange(change, Operation.CREATE)) {
                Step delete = steps.get(steps.size() - 1);
                if (delete.binding().equals(step.binding())) {
                    steps.remove(steps.size() - 1);
                    step = delete.as(Kind.MOVE, delete.before(), step.after());
                }
            }
            steps.add(step);
            previous = change;
        }
        return steps;
    }

    private Step step(Placed placed) throws SQLException {
        Change change = placed.change();
        Table table = placed.placement().table();
        Actions own = actions(table);
        SinkRecord record = change.origin();
        SinkRecord origin = new SinkRecord(
                record.originalTopic(),
                record.originalKafkaPartition(),
                null,
                null,
                null,
                null,
                record.originalKafkaOffset());
        if (change.isTruncate()) {
            if (change.event().marks().contains(Mark.LOADING) && own.deleting().isPresent()) {
                throw Objection.toReload(origin, table.name(), own.deleting().get());
            }
            Binding none = new Binding(table, List.of(), List.of());
            return new Step(origin, Operation.TRUNCATE, Kind.TRUNCATE, none, own, List.of(), List.of(), false);
        }
        Row row = binder.bind(change, placed.placement());
        Kind kind = row.isDelete() ? Kind.DELETE : row.before().isEmpty() ? Kind.PUT : Kind.MOVE;
        boolean alone = own.reachChildren()
                && gives(placed, row, own.referencedBeside(row.binding().keyNames()));
        boolean expectsNothing = change.event().marks().contains(Mark.LOADING) && !row.isPartial();
        Operation operation = expectsNothing ? Operation.READ : row.operation();
        return new Step(origin, operation, kind, row.binding(), own, row.before(), row.after(), alone);
    }

    /** Whether a row gives up a value of these columns. */
    private static boolean gives(Placed placed, Row row, Set<String> columns) {
        Image before = placed.change().event().before();
        if (columns.isEmpty() || before == null) {
            return false;
        }
        if (row.isDelete()) {
            return true;
        }
        for (int place : row.binding().places(column -> columns.contains(column.name()))) {
            Field field = placed.placement().fields().get(place);
            if (!Objects.equals(
                    Binder.text(placed.change(), before, field), row.after().get(place))) {
                return true;
            }
        }
        return false;
    }

    private Actions actions(Table table) throws SQLException {
        Actions known = actions.get(table.oid());
        if (known == null) {
            known = Actions.of(connection, table);
            actions.put(table.oid(), known);
        }
        return known;
    }
}
