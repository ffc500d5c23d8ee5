/** What the source shows of its progress, to the metrics and to the command line. */
@NullMarked
package dev.slotless.source.monitor;

import org.jspecify.annotations.NullMarked;
