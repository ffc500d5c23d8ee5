package dev.slotless.source.read;

import dev.slotless.record.Position;

/**
 * A row of {@code cdc_windows}.
 *
 * @param lastEvent the greatest of its transactions' last event ids, or 0 if it has none
 * @param added whether this session created it. A window that was already saved is replayed, and gets no snapshot chunk
 */
record Window(long id, long lastEvent, boolean added) {

    Position start() {
        return new Position(id, 0, 0, 0, 0);
    }

    Position chunkRow(long number) {
        return new Position(id, lastEvent + 1, 0, number, 0);
    }

    /** A position after all its events and snapshot rows. */
    Position end() {
        return new Position(id, lastEvent + 2, 0, 0, 0);
    }
}
