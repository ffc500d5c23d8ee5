package dev.slotless.sink.evolution;

/** How much DDL the sink may run. Each mode includes those before it. */
public enum Mode {
    NONE,
    /** Creates what is missing. */
    BASIC,
    /** Also renames, retypes and relaxes what is there. */
    FULL
}
