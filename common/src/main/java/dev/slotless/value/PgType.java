package dev.slotless.value;

import java.util.List;

/** A column's type, with domains resolved to what they stand on. */
public sealed interface PgType {

    /** A type by its {@code typname}: built in, or from an extension. */
    record Named(String name, boolean builtIn, int typmod) implements PgType {}

    /** An enum, with its labels in their order. */
    record Enumeration(List<String> labels) implements PgType {}

    /** An array, of any number of dimensions. */
    record Array(PgType element, char delimiter) implements PgType {}
}
