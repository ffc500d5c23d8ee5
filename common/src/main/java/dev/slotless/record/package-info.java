/** The change record as it stands in Kafka: what the source writes and the sink reads. */
@NullMarked
package dev.slotless.record;

import org.jspecify.annotations.NullMarked;
