package dev.slotless.sink.checkpoint;

import org.jspecify.annotations.Nullable;

/** The offsets that one partition has brought since it was claimed, and what is odd about them. */
public final class Trail {
    /**
     * Offsets that never reached the task.
     *
     * @param from the first that is missing
     * @param to the offset behind the last that is missing
     * @param single whether no two that are missing were neighbours
     */
    public record Jump(long from, long to, boolean single) {}

    private long next;
    private @Nullable String topicId;
    private @Nullable Jump jump;
    private boolean wentBack;
    private boolean examined;
    private boolean unsure;
    private long compactedBefore = -1;

    Trail() {}

    Trail(Checkpoint claimed) {
        next = claimed.nextOffset();
        topicId = claimed.topicId();
        unsure = claimed.unsureWindow() != null;
    }

    void sought(long offset) {
        next = offset;
    }

    void delivered(long offset) {
        wentBack |= offset < next;
        reached(offset);
        next = offset + 1;
    }

    void reached(long offset) {
        if (offset > next) {
            boolean single = offset == next + 1 && (jump == null || jump.single());
            jump = new Jump(jump == null ? next : jump.from(), offset, single);
            next = offset;
        }
    }

    /** The lowest offset that is neither delivered nor accounted for. */
    public long needed() {
        return jump == null ? next : jump.from();
    }

    /** All jumps since the trail was last examined, as one. */
    public @Nullable Jump jump() {
        return jump;
    }

    /** Whether the consumer has gone back by itself, as it does when its offset is beyond the partition's end. */
    public boolean wentBack() {
        return wentBack;
    }

    public @Nullable String topicId() {
        return topicId;
    }

    void belongsTo(@Nullable String id) {
        topicId = id;
    }

    public boolean isNew() {
        return !examined;
    }

    public boolean needsExamining() {
        return !examined || jump != null || wentBack;
    }

    /** Accepts the jumps so far, which may be the work of compaction. */
    public void examined(boolean maybeCompacted) {
        if (jump != null && maybeCompacted) {
            compactedBefore = jump.to();
            unsure = true;
        }
        jump = null;
        examined = true;
    }

    /** Whether a source replay may bring a change whose original never came. */
    public boolean isUnsure() {
        return unsure;
    }

    long compactedBefore() {
        return compactedBefore;
    }
}
