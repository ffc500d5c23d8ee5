/** Turns a Connect record into a {@link dev.slotless.sink.decode.Change} for one destination table. */
@NullMarked
package dev.slotless.sink.decode;

import org.jspecify.annotations.NullMarked;
