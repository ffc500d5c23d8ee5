/** The destination's tables, and how a record's fields meet their columns. */
@NullMarked
package dev.slotless.sink.table;

import org.jspecify.annotations.NullMarked;
