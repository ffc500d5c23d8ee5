/** All of the sink's SQL: the connection, the catalog, the writes and the state tables. */
@NullMarked
package dev.slotless.sink.postgres;

import org.jspecify.annotations.NullMarked;
