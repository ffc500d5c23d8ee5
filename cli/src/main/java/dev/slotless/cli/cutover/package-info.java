/** The checks before applications move to the destination. */
@NullMarked
package dev.slotless.cli.cutover;

import org.jspecify.annotations.NullMarked;
