/** How commands speak: progress, tables, JSON and errors. */
@NullMarked
package dev.slotless.cli.terminal;

import org.jspecify.annotations.NullMarked;
