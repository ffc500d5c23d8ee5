package dev.slotless.cli.terminal;

/** A failure whose message tells the user all there is to know. */
public final class CommandFailedException extends RuntimeException {
    public static final int FAILED = 1;
    public static final int COULD_NOT_CHECK = 2;

    private final int exitCode;

    public CommandFailedException(String message) {
        this(message, FAILED);
    }

    private CommandFailedException(String message, int exitCode) {
        super(message);
        this.exitCode = exitCode;
    }

    /** For whatever keeps a check from an answer. The message becomes one line. */
    public static CommandFailedException couldNotCheck(String message) {
        return new CommandFailedException(message.strip().replaceAll("\\s*\\R\\s*", " "), COULD_NOT_CHECK);
    }

    public int exitCode() {
        return exitCode;
    }
}
