package dev.slotless.sink.transaction;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.record.Operation;
import dev.slotless.sink.change.RecordRefused;
import dev.slotless.sink.table.Binding;
import dev.slotless.sink.transaction.Step.Kind;
import dev.slotless.sink.write.Healed;
import dev.slotless.sink.write.KeylessWrites;
import dev.slotless.sink.write.Rows;
import dev.slotless.sink.write.Writer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Finds the changes that will not meet their row as the source had it, and refuses or counts them. It leaves out the
 * tables that the destination's own cascades write to, where a row may rightly be gone or have moved.
 */
public final class Audit {
    private final boolean strict;
    private final Healed healed;

    public Audit(boolean strict, LongAdder healedRows) {
        healed = new Healed(healedRows);
        this.strict = strict;
    }

    public void begin() {
        healed.begin();
    }

    public void committed() {
        healed.committed();
    }

    /** Neither the waiting steps, which have been checked, nor the new ones behind them have been written. */
    void check(Connection connection, List<Step> waiting, List<Step> added) throws SQLException {
        Map<TableName, List<Step>> byTable = new LinkedHashMap<>();
        for (Step step : added) {
            if (!step.actions().reachIt()) {
                byTable.computeIfAbsent(step.table(), name -> new ArrayList<>()).add(step);
            }
        }
        for (Map.Entry<TableName, List<Step>> table : byTable.entrySet()) {
            if (table.getValue().stream().anyMatch(Audit::expectsAnything)) {
                List<Step> steps = new ArrayList<>();
                waiting.stream()
                        .filter(step -> step.table().equals(table.getKey()))
                        .forEach(steps::add);
                int checked = steps.size();
                steps.addAll(table.getValue());
                replay(connection, steps, checked);
            }
        }
    }

    private static boolean expectsAnything(Step step) {
        return step.operation() != Operation.READ && step.kind() != Kind.TRUNCATE;
    }

    private void replay(Connection connection, List<Step> steps, int checked) throws SQLException {
        Map<List<@Nullable String>, Integer> copies = stored(connection, steps);
        for (int i = 0; i < steps.size(); i++) {
            Step step = steps.get(i);
            boolean keyed = !step.binding().key().isEmpty();
            int found = copies.getOrDefault(sought(step), 0);
            boolean fits = step.operation() == Operation.CREATE ? !keyed || found == 0 : keyed ? found == 1 : found > 0;
            // A partial step cannot be healed, and writing it says why.
            if (!fits && i >= checked && expectsAnything(step) && !step.isPartial()) {
                mismatch(step);
            }
            if (step.kind() == Kind.TRUNCATE) {
                copies.clear();
            } else if (step.kind() != Kind.PUT) {
                copies.put(step.oldIdentity(), keyed ? 0 : Math.max(found - 1, 0));
            }
            if (!step.removes()) {
                copies.merge(step.newIdentity(), 1, (had, one) -> keyed ? one : had + one);
            }
        }
    }

    private void mismatch(Step step) {
        if (strict) {
            throw new RecordRefused(step.origin(), step.table(), Writer.mismatch(step.operation()));
        }
        healed.add(step.table(), 1);
    }

    /** How many rows the table has of those that the steps look for. */
    private static Map<List<@Nullable String>, Integer> stored(Connection connection, List<Step> steps)
            throws SQLException {
        Map<List<@Nullable String>, Integer> copies = new HashMap<>();
        int from = 0;
        while (from < steps.size()) {
            Binding binding = steps.get(from).binding();
            int to = from + 1;
            while (to < steps.size() && steps.get(to).binding().equals(binding)) {
                to++;
            }
            stored(connection, binding, steps.subList(from, to)).forEach(copies::putIfAbsent);
            from = to;
        }
        return copies;
    }

    private static Map<List<@Nullable String>, Integer> stored(Connection connection, Binding binding, List<Step> steps)
            throws SQLException {
        boolean keyed = !binding.key().isEmpty();
        Map<Object, Step> distinct = new LinkedHashMap<>();
        for (Step step : steps) {
            if (keyed || !step.before().isEmpty()) {
                distinct.putIfAbsent(keyed ? sought(step) : distinct.size(), step);
            }
        }
        List<Step> asking = List.copyOf(distinct.values());
        Map<List<@Nullable String>, Integer> copies = new HashMap<>();
        if (!asking.isEmpty()) {
            Rows rows = new Rows(
                    binding,
                    keyed ? binding.key() : binding.places(column -> !column.generated()),
                    asking.stream()
                            .map(step -> step.kind() == Kind.PUT ? step.after() : step.before())
                            .toList());
            String query = keyed ? KeyedParts.find(rows) : KeylessWrites.hits(rows) + "SELECT n FROM hit";
            for (int n : Sql.list(connection, query, row -> row.getInt(1), rows.parameters())) {
                copies.merge(sought(asking.get(n - 1)), 1, Integer::sum);
            }
        }
        return copies;
    }

    private static List<@Nullable String> sought(Step step) {
        return step.kind() == Kind.PUT ? step.newIdentity() : step.oldIdentity();
    }
}
