/** The commands that need no checkout, and what all commands share. */
@NullMarked
package dev.slotless.cli;

import org.jspecify.annotations.NullMarked;
