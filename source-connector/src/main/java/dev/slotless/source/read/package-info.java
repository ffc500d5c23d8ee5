/** Reading the event log and the snapshots, in stream order. */
@NullMarked
package dev.slotless.source.read;

import org.jspecify.annotations.NullMarked;
