/** The command line, with the commands that need no checkout. */
@NullMarked
package dev.slotless.cli;

import org.jspecify.annotations.NullMarked;
