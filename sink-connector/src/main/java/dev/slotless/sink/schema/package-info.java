/** Matches records with the destination's tables and columns, and plans the DDL that they need. No JDBC. */
@NullMarked
package dev.slotless.sink.schema;

import org.jspecify.annotations.NullMarked;
