/** Turning changes into Connect records, and handing them to the task. */
@NullMarked
package dev.slotless.source.publish;

import org.jspecify.annotations.NullMarked;
