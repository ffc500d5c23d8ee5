/** Turning changes into Connect records, and queueing them for the task. */
@NullMarked
package dev.slotless.source.publish;

import org.jspecify.annotations.NullMarked;
