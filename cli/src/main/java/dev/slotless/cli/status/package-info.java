/** How far behind a pipeline is, and why. */
@NullMarked
package dev.slotless.cli.status;

import org.jspecify.annotations.NullMarked;
