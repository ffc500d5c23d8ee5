package dev.slotless.sink.evolution;

import dev.slotless.jdbc.Sql;
import dev.slotless.sink.evolution.MemoryTable.Stored;
import dev.slotless.sink.table.Catalog;
import dev.slotless.sink.table.Placement;
import dev.slotless.sink.table.Table;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Makes one table ready for one route's layouts, within one transaction. */
final class Reconciler {
    /**
     * The outcome.
     *
     * @param placements one for each layout
     * @param lasting whether they hold for later batches: nothing awaits a commit, and the layouts are the newest
     */
    record Result(List<Placement> placements, boolean lasting) {}

    /** What stays the same from batch to batch. */
    record Context(Mode mode, Catalog catalog, MemoryTable memories) {}

    @FunctionalInterface
    private interface Planner {
        void plan(Draft draft) throws SQLException;
    }

    private final Context context;
    private final Connection connection;
    private final Attempt attempt;
    private final Route route;
    private Table table;
    private boolean changed;

    Reconciler(Context context, Connection connection, Attempt attempt, Route route, Table table) {
        this.context = context;
        this.connection = connection;
        this.attempt = attempt;
        this.route = route;
        this.table = table;
    }

    /** With {@code emptied}, the batch begins by emptying the table. */
    Result reconcile(List<Layout> given, boolean emptied) throws SQLException {
        List<Layout> layouts =
                given.stream().map(layout -> layout.spelledAs(table)).toList();
        List<Layout> described = layouts.stream().filter(Layout::described).toList();
        Layout newest = (described.isEmpty() ? layouts : described)
                .stream().max(Comparator.comparing(Layout::position)).orElseThrow();
        if (!table.exists()) {
            step(new Memory(newest.position(), List.of()), newest, draft -> draft.create(newest));
        }
        Optional<Stored> stored = described.isEmpty() || changed
                ? Optional.empty()
                : context.memories().read(connection, route, table);
        Memory memory = stored.isPresent() ? stored.get().memory() : begin(described, newest);
        if (newest.described()) {
            advance(memory, newest, described.size() > 1, emptied);
        }
        for (Layout layout : layouts) {
            step(memory, layout, new Fitting(memory, layout)::plan);
        }
        for (Layout layout : attempt.afterRefusal() ? layouts : List.<Layout>of()) {
            step(memory, layout, new Fitting(memory, layout)::repair);
        }
        if (newest.described() && stored.filter(row -> row.says(memory)).isEmpty()) {
            attempt.requireExclusive();
            context.memories().save(connection, route, table, memory);
            changed = true;
        }
        return new Result(
                layouts.stream()
                        .map(layout -> new Fitting(memory, layout).placement(table))
                        .toList(),
                !changed && described.stream().allMatch(memory::isAt));
    }

    /** A first look commits on its own: if the sink then stops, it must be able to tell what the user did about it. */
    private Memory begin(List<Layout> described, Layout newest) {
        if (described.isEmpty() || changed) {
            return Memory.firstLook(List.of(newest), table);
        }
        Table seen = table;
        throw attempt.after(
                own -> context.memories().saveIfAbsent(own, route, seen, Memory.firstLook(described, seen)));
    }

    private void advance(Memory memory, Layout newest, boolean amongOthers, boolean emptied) throws SQLException {
        if (memory.position().isAfter(newest.position())) {
            return;
        }
        // A layout can come back, as when a rename is undone. The one in between is then older than this position.
        if (amongOthers || !memory.isAt(newest)) {
            attempt.requireExclusive();
            memory.moveTo(newest.position());
        }
        if (context.mode() == Mode.FULL && Advance.retypes(memory, newest)) {
            String name = table.name().quoted();
            Sql.script(connection, "LOCK TABLE " + name + (emptied ? "; DELETE FROM " + name : ""));
        }
        step(memory, newest, draft -> new Advance(draft, memory, newest).plan());
    }

    private void step(Memory memory, Layout cause, Planner planner) throws SQLException {
        Script script = new Script(cause.first());
        planner.plan(new Draft(connection, table, memory, script));
        if (script.isEmpty()) {
            return;
        }
        // Another task may be at the same work, so only what is found under the lock counts.
        attempt.requireExclusive();
        script.checkAllowed(context.mode());
        if (!script.prerequisites().isEmpty()) {
            throw attempt.isFirstTry(script.prerequisites())
                    ? attempt.after(script::runPrerequisites)
                    : script.inVain();
        }
        script.run(connection);
        changed = true;
        table = context.catalog().resolve(connection, table.name());
    }
}
