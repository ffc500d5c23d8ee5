/** Which destination column holds which source column, and the DDL that keeps the two in step. */
@NullMarked
package dev.slotless.sink.evolution;

import org.jspecify.annotations.NullMarked;
