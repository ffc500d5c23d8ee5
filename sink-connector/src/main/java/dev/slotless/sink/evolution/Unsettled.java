package dev.slotless.sink.evolution;

/**
 * A batch has to change a table or its memory, and must begin again. Its transaction holds shared locks, and two tasks
 * that both upgraded theirs would deadlock.
 */
public final class Unsettled extends RuntimeException {
    Unsettled() {
        super(null, null, false, false);
    }
}
