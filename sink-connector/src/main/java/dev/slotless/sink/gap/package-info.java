/** Finds and records the places where the destination may have parted from the source. */
@NullMarked
package dev.slotless.sink.gap;

import org.jspecify.annotations.NullMarked;
