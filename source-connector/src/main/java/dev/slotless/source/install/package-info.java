/** Putting the capture schema into a database, and checking that it can be done. */
@NullMarked
package dev.slotless.source.install;

import org.jspecify.annotations.NullMarked;
