/** What {@code apply.mode=transactions} adds: finding where transactions end, and writing with constraints on. */
@NullMarked
package dev.slotless.sink.transaction;

import org.jspecify.annotations.NullMarked;
