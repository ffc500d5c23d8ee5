package dev.slotless.sink.evolution;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import dev.slotless.jdbc.TableName;
import dev.slotless.sink.change.Change;
import dev.slotless.sink.evolution.Layout.Shape;
import dev.slotless.sink.evolution.Reconciler.Context;
import dev.slotless.sink.evolution.Reconciler.Result;
import dev.slotless.sink.table.Catalog;
import dev.slotless.sink.table.Placed;
import dev.slotless.sink.table.Placement;
import dev.slotless.sink.table.Table;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the columns for a batch's changes, and alters tables as far as the mode allows. While neither a table nor its
 * records' layout changes, that takes no statement beyond the catalog's. Any method may throw {@link Unsettled}.
 */
public final class Evolution {
    private record Settled(Shape shape, Placement placement) {}

    /** One route's changes of one shape. */
    private static final class Run {
        final Shape shape;
        final List<Change> changes = new ArrayList<>();

        @Nullable
        Placement placement;

        Run(Shape shape) {
            this.shape = shape;
        }
    }

    private final Context context;
    private final Map<Route, Settled> settled = new HashMap<>();

    public Evolution(String connector, Mode mode, Catalog catalog) {
        context = new Context(mode, catalog, new MemoryTable(connector));
    }

    /** The changes' tables. None that is missing is created by another task before this transaction ends. */
    public Map<TableName, Table> tables(Connection connection, List<Change> changes, Attempt attempt)
            throws SQLException {
        Set<TableName> names = changes.stream().map(Change::destination).collect(toCollection(LinkedHashSet::new));
        attempt.lock(connection, names);
        Map<TableName, Table> tables = context.catalog().resolve(connection, names);
        if (!tables.values().stream().allMatch(Table::exists)) {
            attempt.requireExclusive();
        }
        return tables;
    }

    /** Keeps the changes' order, and leaves out the truncates of tables that do not exist. */
    public List<Placed> place(Connection connection, List<Change> changes, Map<TableName, Table> found, Attempt attempt)
            throws SQLException {
        Map<TableName, Table> tables = new HashMap<>(found);
        Map<Route, List<Run>> routes = new LinkedHashMap<>();
        List<@Nullable Run> runOfEach = new ArrayList<>(changes.size());
        for (Change change : changes) {
            runOfEach.add(change.isTruncate() ? null : join(routes, change));
        }
        Unsettled unsettled = null;
        for (Map.Entry<Route, List<Run>> entry : routes.entrySet()) {
            Route route = entry.getKey();
            List<Run> runs = entry.getValue();
            Table table = requireNonNull(tables.get(route.destination()));
            Settled known = settled.get(route);
            List<Placement> chosen;
            if (known != null
                    && !attempt.afterRefusal()
                    && runs.size() == 1
                    && known.placement().table().equals(table)
                    && known.shape().equals(runs.get(0).shape)) {
                chosen = List.of(known.placement());
            } else {
                try {
                    chosen =
                            reconcile(new Reconciler(context, connection, attempt, route, table), route, runs, changes);
                } catch (Unsettled e) {
                    // While nothing has been altered, the other tables can ask for their preparations too.
                    if (attempt.isExclusive()) {
                        throw e;
                    }
                    unsettled = e;
                    continue;
                }
                tables.put(route.destination(), chosen.get(0).table());
            }
            for (int i = 0; i < runs.size(); i++) {
                runs.get(i).placement = chosen.get(i);
            }
        }
        if (unsettled != null) {
            throw unsettled;
        }
        // Where several source tables share a table, a later one may have renamed the columns of an earlier one.
        routes.forEach((route, runs) -> runs.forEach(run ->
                run.placement = requireNonNull(run.placement).in(requireNonNull(tables.get(route.destination())))));
        return inOrder(changes, runOfEach, tables);
    }

    private List<Placement> reconcile(Reconciler reconciler, Route route, List<Run> runs, List<Change> batch)
            throws SQLException {
        settled.remove(route);
        Result result = reconciler.reconcile(
                runs.stream().map(run -> Layout.of(run.changes)).toList(),
                batch.stream()
                        .anyMatch(change ->
                                change.isTruncate() && change.destination().equals(route.destination())));
        if (result.lasting()) {
            settled.put(
                    route, new Settled(runs.get(0).shape, result.placements().get(0)));
        }
        return result.placements();
    }

    /** Compares shapes instead of hashing them: converters reuse their schemas, which makes that cheap. */
    private static Run join(Map<Route, List<Run>> routes, Change change) {
        Shape shape = Shape.of(change);
        List<Run> runs = routes.computeIfAbsent(Route.of(change), route -> new ArrayList<>());
        int at = 0;
        while (at < runs.size() && !runs.get(at).shape.equals(shape)) {
            at++;
        }
        if (at == runs.size()) {
            runs.add(new Run(shape));
        }
        runs.get(at).changes.add(change);
        return runs.get(at);
    }

    private static List<Placed> inOrder(List<Change> changes, List<@Nullable Run> runs, Map<TableName, Table> tables) {
        List<Placed> placed = new ArrayList<>(changes.size());
        for (int i = 0; i < changes.size(); i++) {
            Change change = changes.get(i);
            Run run = runs.get(i);
            if (run != null) {
                placed.add(new Placed(change, requireNonNull(run.placement)));
                continue;
            }
            Table table = requireNonNull(tables.get(change.destination()));
            if (table.exists()) {
                placed.add(new Placed(change, new Placement(table, List.of(), List.of())));
            }
        }
        return placed;
    }
}
