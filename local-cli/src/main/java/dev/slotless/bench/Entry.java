package dev.slotless.bench;

/**
 * A contender's place in a measure.
 *
 * @param size changes, rows or seconds at full scale, as the measure counts
 */
record Entry(Contender contender, int size, int repeats) {}
