/** Talking to PostgreSQL: connections, quoting, kinds of failure and retries. */
@NullMarked
package dev.slotless.jdbc;

import org.jspecify.annotations.NullMarked;
