package dev.slotless.sink.evolution;

import org.jspecify.annotations.Nullable;

/**
 * A source column, with the name and type that it was last seen with, and the destination column that holds it.
 *
 * @param column its present name; null once the user has dropped it
 */
record Holding(
        long relation,
        int number,
        String name,
        String type,
        State state,
        @Nullable String column) {

    enum State {
        /** Part of the newest layout. */
        LIVE,
        /** Only older layouts have it. */
        DROPPED,
        /** Takes the values of a type that the source column no longer has. */
        RETYPED
    }

    static Holding of(Layout layout, Slot slot, State state, String column) {
        return new Holding(layout.relation(), slot.number(), slot.name(), String.valueOf(slot.type()), state, column);
    }

    boolean isOf(Layout layout, Slot slot) {
        return relation == layout.relation() && number == slot.number();
    }

    Holding with(State newState) {
        return new Holding(relation, number, name, type, newState, column);
    }

    Holding in(@Nullable String newColumn) {
        return new Holding(relation, number, name, type, state, newColumn);
    }
}
