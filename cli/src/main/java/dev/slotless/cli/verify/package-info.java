/** Comparing the two databases, and repairing the destination. */
@NullMarked
package dev.slotless.cli.verify;

import org.jspecify.annotations.NullMarked;
