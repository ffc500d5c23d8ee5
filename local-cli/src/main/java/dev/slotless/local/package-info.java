/** The entry point of {@code bin/slotless}. */
@NullMarked
package dev.slotless.local;

import org.jspecify.annotations.NullMarked;
