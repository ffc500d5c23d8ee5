/** The source connector's settings. */
@NullMarked
package dev.slotless.source.config;

import org.jspecify.annotations.NullMarked;
