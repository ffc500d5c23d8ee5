/** A source and a sink connector, reached through Connect and their databases. */
@NullMarked
package dev.slotless.cli.pipeline;

import org.jspecify.annotations.NullMarked;
