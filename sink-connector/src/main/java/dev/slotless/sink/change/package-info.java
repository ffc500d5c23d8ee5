/** From a Kafka record to a change and the name of its destination table. */
@NullMarked
package dev.slotless.sink.change;

import org.jspecify.annotations.NullMarked;
