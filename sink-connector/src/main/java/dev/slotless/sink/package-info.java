/** The sink connector: its settings, its task, and the transaction that applies a batch. */
@NullMarked
package dev.slotless.sink;

import org.jspecify.annotations.NullMarked;
