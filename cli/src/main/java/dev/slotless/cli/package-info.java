/** The commands of {@code bin/slotless}. */
@NullMarked
package dev.slotless.cli;

import org.jspecify.annotations.NullMarked;
