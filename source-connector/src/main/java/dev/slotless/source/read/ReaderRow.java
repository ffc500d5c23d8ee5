package dev.slotless.source.read;

import org.jspecify.annotations.Nullable;

/** A task's row in {@code cdc_readers} when it connected. The columns are described in {@code tables.sql}. */
record ReaderRow(
        int readerId,
        String stream,
        boolean startOver,
        long originWindow,
        long firstWindow,
        long deliveredWindow,
        @Nullable String deliveredPosition,
        long publishedWindow,
        long snapshotsDone,
        long run,
        @Nullable String runOffset,
        @Nullable String seam) {}
