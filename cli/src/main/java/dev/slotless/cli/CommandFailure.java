package dev.slotless.cli;

/** A failure whose message tells the user all there is to know. */
final class CommandFailure extends RuntimeException {
    CommandFailure(String message) {
        super(message);
    }
}
