/** The statements that write changes to tables. */
@NullMarked
package dev.slotless.sink.write;

import org.jspecify.annotations.NullMarked;
