/** Knows how far each partition has been applied, and finds replays, outdated records and gaps. No JDBC. */
@NullMarked
package dev.slotless.sink.progress;

import org.jspecify.annotations.NullMarked;
