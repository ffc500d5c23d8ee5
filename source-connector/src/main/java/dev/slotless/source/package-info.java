/** The source connector's entry points. */
@NullMarked
package dev.slotless.source;

import org.jspecify.annotations.NullMarked;
