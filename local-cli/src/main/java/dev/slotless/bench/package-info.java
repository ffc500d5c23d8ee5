/** {@code bin/slotless bench}: Slotless beside Debezium and logical replication, on one local cluster. */
@NullMarked
package dev.slotless.bench;

import org.jspecify.annotations.NullMarked;
