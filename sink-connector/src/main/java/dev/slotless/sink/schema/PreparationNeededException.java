package dev.slotless.sink.schema;

/**
 * A batch has to alter a table or its mapping, and must begin again after {@link SchemaFitter#prepare}. Its transaction
 * holds shared locks, and two tasks that both upgraded theirs would deadlock.
 */
public final class PreparationNeededException extends RuntimeException {
    PreparationNeededException() {
        super(null, null, false, false);
    }
}
