package dev.slotless.sink.evolution;

import dev.slotless.record.Position;
import dev.slotless.sink.evolution.Holding.State;
import dev.slotless.sink.table.Table;
import dev.slotless.sink.table.Table.Column;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Where a route's source columns are kept, as of a position. Records before it cannot rename or retype anything. */
final class Memory {
    private final List<Holding> holdings;
    private Position position;

    Memory(Position position, List<Holding> holdings) {
        this.position = position;
        this.holdings = new ArrayList<>(holdings);
    }

    /** Pairs columns by name, with the layout that the table resembles most, and the earliest among equals. */
    static Memory firstLook(List<Layout> layouts, Table table) {
        Layout layout = layouts.stream()
                .max(Comparator.comparingInt((Layout candidate) -> resemblance(candidate, table))
                        .thenComparing(Layout::position, Comparator.reverseOrder()))
                .orElseThrow();
        return new Memory(
                layout.position(),
                layout.slots().stream()
                        .filter(slot -> slot.described() && table.columns().containsKey(slot.name()))
                        .map(slot -> Holding.of(layout, slot, State.LIVE, slot.name()))
                        .toList());
    }

    private static int resemblance(Layout layout, Table table) {
        int score = 0;
        for (Slot slot : layout.slots()) {
            Column column = table.columns().get(slot.name());
            score += column == null ? -2 : column.type().equals(slot.type()) ? 2 : 1;
        }
        return score;
    }

    Position position() {
        return position;
    }

    void moveTo(Position later) {
        position = later;
    }

    List<Holding> holdings() {
        return List.copyOf(holdings);
    }

    /** Whether these are the newest columns that the route has seen. */
    boolean isAt(Layout layout) {
        List<Slot> slots = layout.slots().stream().filter(Slot::described).toList();
        return slots.size() == holdings.stream().filter(Memory::isLive).count()
                && slots.stream()
                        .allMatch(slot -> main(layout, slot)
                                .filter(held -> isLive(held)
                                        && held.name().equals(slot.name())
                                        && held.type().equals(slot.type()))
                                .isPresent());
    }

    /** Where the source column's newest values go. */
    Optional<Holding> main(Layout layout, Slot slot) {
        return holdings.stream()
                .filter(held -> held.isOf(layout, slot) && held.state() != State.RETYPED)
                .findFirst();
    }

    /** Where this layout's values of the source column go. */
    Optional<Holding> of(Layout layout, Slot slot) {
        Optional<Holding> main = main(layout, slot);
        return main.filter(held -> held.type().equals(slot.type()))
                .or(() -> holdings.stream()
                        .filter(held -> held.isOf(layout, slot)
                                && held.column() != null
                                && held.type().equals(slot.type()))
                        .findFirst())
                .or(() -> main);
    }

    boolean holds(String column) {
        return holdings.stream().anyMatch(held -> column.equals(held.column()));
    }

    boolean holdsLive(String column) {
        return holdings.stream().anyMatch(held -> isLive(held) && column.equals(held.column()));
    }

    void add(Holding holding) {
        holdings.add(holding);
    }

    void remove(Holding holding) {
        holdings.remove(holding);
    }

    void replace(Holding old, Holding now) {
        holdings.set(holdings.indexOf(old), now);
    }

    void renamed(String from, String to) {
        holdings.replaceAll(held -> from.equals(held.column()) ? held.in(to) : held);
    }

    static boolean isLive(Holding holding) {
        return holding.state() == State.LIVE;
    }
}
