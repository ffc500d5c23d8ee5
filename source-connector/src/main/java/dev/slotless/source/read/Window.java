package dev.slotless.source.read;

import dev.slotless.record.Position;

/**
 * A row of {@code cdc_windows}.
 *
 * @param lastEnd the greatest of its transactions' last event ids, or 0 if it has none
 * @param added whether this task saved it; only then may it put a snapshot chunk behind it
 */
record Window(long id, long lastEnd, boolean added) {

    Position start() {
        return new Position(id, 0, 0, 0, 0);
    }

    Position chunkRow(long number) {
        return new Position(id, lastEnd + 1, 0, number, 0);
    }

    /** Past its events and its chunk. */
    Position behind() {
        return new Position(id, lastEnd + 2, 0, 0, 0);
    }
}
