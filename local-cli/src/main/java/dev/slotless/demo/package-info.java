/** {@code bin/slotless demo}: the worked example on a local cluster. */
@NullMarked
package dev.slotless.demo;

import org.jspecify.annotations.NullMarked;
