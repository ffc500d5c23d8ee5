package dev.slotless.cli.terminal;

/** A failure whose message tells the user all there is to know. */
public final class CommandFailure extends RuntimeException {
    public static final int FAILED = 1;
    public static final int COULD_NOT_CHECK = 2;

    private final int exitCode;

    public CommandFailure(String message) {
        this(message, FAILED);
    }

    private CommandFailure(String message, int exitCode) {
        super(message);
        this.exitCode = exitCode;
    }

    /** For whatever keeps a check from an answer. The message becomes one line. */
    public static CommandFailure couldNotCheck(String message) {
        return new CommandFailure(message.strip().replaceAll("\\s*\\R\\s*", " "), COULD_NOT_CHECK);
    }

    public int exitCode() {
        return exitCode;
    }
}
