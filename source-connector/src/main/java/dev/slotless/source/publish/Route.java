package dev.slotless.source.publish;

/**
 * Where records go.
 *
 * @param byKey whether the key may choose the partition; if not, only a single partition keeps a row's changes in order
 */
record Route(String topic, boolean byKey) {}
