package dev.slotless.source.read;

/**
 * A row of {@code cdc_windows}.
 *
 * @param lastEnd the greatest of its transactions' last event ids, or 0 if it has none
 * @param added whether this task saved it; only then may it put a snapshot chunk behind it
 */
record Window(long id, long lastEnd, boolean added) {}
