/** What the two connectors' configurations share. */
@NullMarked
package dev.slotless.config;

import org.jspecify.annotations.NullMarked;
