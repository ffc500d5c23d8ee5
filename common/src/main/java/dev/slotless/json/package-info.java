/** A converter for the format of Kafka's {@code JsonConverter}, which does a schema's work once. */
@NullMarked
package dev.slotless.json;

import org.jspecify.annotations.NullMarked;
