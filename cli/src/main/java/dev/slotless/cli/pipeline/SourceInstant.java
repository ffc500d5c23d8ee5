package dev.slotless.cli.pipeline;

/** An instant in the source database. While it is open, no event that comes after it is pruned. */
public final class SourceInstant implements AutoCloseable {
    private final DatabaseSession session;
    private final String snapshot;

    public SourceInstant(Pipeline pipeline) {
        session = pipeline.openSource();
        session.begin();
        session.script("SELECT slotless.hold_pruning()");
        snapshot = session.text("SELECT pg_current_snapshot()::text");
    }

    /** As a {@code pg_snapshot}. */
    public String snapshot() {
        return snapshot;
    }

    /** Throws if the server has ended the session, after which events may have been pruned. */
    public void confirm() {
        session.script("SELECT 1");
    }

    @Override
    public void close() {
        session.close();
    }
}
