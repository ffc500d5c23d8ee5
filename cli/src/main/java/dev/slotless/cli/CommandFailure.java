package dev.slotless.cli;

/** A failure whose message tells the user all there is to know. */
public final class CommandFailure extends RuntimeException {
    public CommandFailure(String message) {
        super(message);
    }
}
