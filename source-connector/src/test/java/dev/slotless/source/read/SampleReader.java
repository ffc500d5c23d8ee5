package dev.slotless.source.read;

import dev.slotless.record.Position;
import dev.slotless.source.publish.SnapshotProgress;
import dev.slotless.source.publish.SourceOffset;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Builds a row of {@code cdc_readers}, and offsets of its stream. */
final class SampleReader {
    static final String STREAM = "ab12";

    long originWindow;
    long firstWindow = 10;
    long deliveredWindow = 10;

    @Nullable
    Position deliveredPosition;

    long run;

    @Nullable
    SourceOffset runOffset;

    ReaderRow row() {
        return new ReaderRow(
                1,
                STREAM,
                false,
                originWindow,
                firstWindow,
                deliveredWindow,
                Objects.toString(deliveredPosition, null),
                0,
                0,
                run,
                runOffset == null ? null : runOffset.toJson(),
                null);
    }

    static SourceOffset offset(long run, long window, long snapshotsDone) {
        return new SourceOffset(
                STREAM, run, new Position(window, 5, 700, 5, 0), new SnapshotProgress(snapshotsDone, null), Map.of());
    }

    static SourceOffset ofAnotherStream(SourceOffset offset) {
        return new SourceOffset("other", offset.run(), offset.position(), offset.progress(), Map.of());
    }
}
