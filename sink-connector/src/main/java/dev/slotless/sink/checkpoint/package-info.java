/** What the destination remembers of the sink's progress, and which task may add to it. */
@NullMarked
package dev.slotless.sink.checkpoint;

import org.jspecify.annotations.NullMarked;
