package dev.slotless.sink.evolution;

import static dev.slotless.jdbc.Sql.identifier;
import static java.util.Objects.requireNonNull;

import dev.slotless.sink.evolution.Holding.State;
import dev.slotless.sink.table.Table.Column;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Plans the way from what the memory knows to the newest layout. It repeats only what the source did to a column that
 * still mirrors it: a name or a type that the user chose, or has already changed, stays.
 */
final class Advance {
    private final Draft draft;
    private final Memory memory;
    private final Layout layout;
    private final List<Slot> slots;

    Advance(Draft draft, Memory memory, Layout layout) {
        this.draft = draft;
        this.memory = memory;
        this.layout = layout;
        slots = layout.slots().stream().filter(Slot::described).toList();
    }

    /** Whether the plan will read the table's values, which must then stay as they are until it has run. */
    static boolean retypes(Memory memory, Layout layout) {
        return layout.slots().stream()
                .anyMatch(slot -> memory.holdings().stream()
                        .anyMatch(held -> held.state() != State.RETYPED
                                && (held.isOf(layout, slot) || isPredecessor(held, layout, slot))
                                && !held.type().equals(slot.type())));
    }

    void plan() throws SQLException {
        inherit();
        retire();
        rename();
        for (Slot slot : slots) {
            retype(slot);
        }
        for (Slot slot : slots) {
            Optional<Holding> held = memory.main(layout, slot);
            String column = held.map(Holding::column).orElse(null);
            if (column != null) {
                memory.replace(held.orElseThrow(), Holding.of(layout, slot, State.LIVE, column));
            } else {
                held.ifPresent(memory::remove);
                memory.add(Holding.of(layout, slot, State.LIVE, place(slot)));
            }
        }
    }

    /** Numbers mean nothing across relations, so a table that took another's place takes over its columns by name. */
    private void inherit() {
        for (Slot slot : slots) {
            for (Holding old : memory.holdings()) {
                if (isPredecessor(old, layout, slot)) {
                    memory.main(layout, slot).ifPresent(memory::remove);
                    memory.add(new Holding(
                            layout.relation(), slot.number(), old.name(), old.type(), State.LIVE, old.column()));
                }
            }
        }
    }

    private static boolean isPredecessor(Holding held, Layout layout, Slot slot) {
        return Memory.isLive(held)
                && held.relation() != layout.relation()
                && held.name().equals(slot.name());
    }

    private void retire() {
        List<String> vacated = new ArrayList<>();
        for (Holding held : memory.holdings()) {
            boolean present = slots.stream().anyMatch(slot -> held.isOf(layout, slot));
            if (held.state() == State.DROPPED && present) {
                memory.replace(held, held.with(State.LIVE));
            } else if (Memory.isLive(held) && !present) {
                memory.replace(held, held.with(State.DROPPED));
                Optional.ofNullable(held.column()).ifPresent(vacated::add);
            }
        }
        vacated.stream()
                .filter(name -> !memory.holdsLive(name))
                .forEach(name -> relax(name, "the source has dropped it"));
    }

    private void relax(String name, String reason) {
        Column column = draft.column(name);
        if (column != null && !column.hasDefault()) {
            draft.allowNull(name, reason);
        }
    }

    private void rename() {
        List<Slot> pending = new ArrayList<>();
        for (Slot slot : slots) {
            memory.main(layout, slot)
                    .filter(held ->
                            held.name().equals(held.column()) && !held.name().equals(slot.name()))
                    .ifPresent(held -> {
                        because("The source has renamed " + identifier(held.name()) + " to " + identifier(slot.name()));
                        pending.add(slot);
                    });
        }
        while (!pending.isEmpty()) {
            Slot slot = pending.remove(0);
            if (pending.stream().anyMatch(other -> columnOf(other).equals(slot.name()))) {
                draft.setAside(slot.name(), "_renaming");
            } else if (draft.has(slot.name())) {
                evict(slot.name());
            }
            draft.rename(columnOf(slot), slot.name());
        }
    }

    private void evict(String name) {
        if (memory.holds(name) && !memory.holdsLive(name)) {
            because("Column " + identifier(name) + " keeps the values of a column that the source has dropped, and"
                    + " another has taken its name");
        } else {
            draft.script().onlyByHand("The table has another column " + identifier(name) + " in the way");
        }
        draft.setAside(name, "_old");
    }

    private void retype(Slot slot) throws SQLException {
        Holding held = memory.main(layout, slot).orElse(null);
        Column column = held == null ? null : draft.column(held.column());
        if (held == null
                || column == null
                || column.generated()
                || held.type().equals(slot.type())
                || !held.type().equals(column.type())) {
            return;
        }
        String name = columnOf(slot);
        if (draft.hasSpare(slot.name())) {
            // The user has set the column aside, and added its successor.
            memory.replace(held, held.with(State.RETYPED));
            return;
        }
        because("The source has changed the type of " + identifier(slot.name()) + " from " + held.type() + " to "
                + slot.type());
        String type = draft.types().require(layout, slot);
        Optional<String> casts;
        if (Conversions.widens(column.type(), type)) {
            casts = Optional.of("");
        } else if (draft.types().exists(type)) {
            casts = draft.conversions().lossless(draft.table(), column, type);
        } else {
            // Nothing can be tried before the type is there. The next plan goes on from here.
            return;
        }
        if (casts.isPresent()) {
            draft.retype(name, type, casts.get());
        } else {
            keepOldValues(slot, held, type);
        }
    }

    private void keepOldValues(Slot slot, Holding held, String type) {
        String name = columnOf(slot);
        if (layout.key().contains(slot)) {
            draft.script()
                    .onlyByHand("The stored keys do not convert. Copy the rows that you want to keep, and have the"
                            + " source send the table again with slotless.resnapshot");
            draft.script().add("DELETE FROM " + draft.table().name().quoted());
            draft.retype(name, type, "::text::" + type);
            return;
        }
        because("Not all of its stored values convert, so they stay in a column of their own");
        memory.replace(held, held.with(State.RETYPED));
        relax(draft.setAside(name, "_old"), "takes no new values");
    }

    private String place(Slot slot) throws SQLException {
        if (!draft.has(slot.name()) && draft.hasSpare(slot.field().name())) {
            return slot.field().name();
        }
        if (memory.holds(slot.name()) && !memory.holdsLive(slot.name())) {
            evict(slot.name());
        }
        return draft.findOrAdd("_new", layout, slot, name -> true);
    }

    private String columnOf(Slot slot) {
        return requireNonNull(memory.main(layout, slot).orElseThrow().column());
    }

    private void because(String reason) {
        draft.script().because(Mode.FULL, reason);
    }
}
