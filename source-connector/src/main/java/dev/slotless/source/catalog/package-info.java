/** Which tables a connector reads, what they look like, and what changed without an event. */
@NullMarked
package dev.slotless.source.catalog;

import org.jspecify.annotations.NullMarked;
