/** What both connectors need to show their metrics over JMX. */
@NullMarked
package dev.slotless.metrics;

import org.jspecify.annotations.NullMarked;
