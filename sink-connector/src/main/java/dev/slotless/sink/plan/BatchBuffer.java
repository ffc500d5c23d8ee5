package dev.slotless.sink.plan;

import dev.slotless.sink.decode.Change;
import dev.slotless.sink.decode.Change.Origin;
import dev.slotless.sink.plan.CommitBuffer.Boundary;
import dev.slotless.sink.plan.CommitBuffer.Segment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** For {@code apply.mode=rows}: each batch is one segment, and ends with a commit. */
final class BatchBuffer implements CommitBuffer {
    private List<Change> changes = new ArrayList<>();
    private Map<TopicPartition, Long> nextOffsets = new HashMap<>();
    private @Nullable Origin last;

    @Override
    public void add(Origin origin, @Nullable Change change, boolean keepReplay) {
        if (change != null) {
            changes.add(change);
        }
        nextOffsets.put(origin.partition(), origin.offset() + 1);
        last = origin;
    }

    @Override
    public Optional<Segment> take(boolean quiet) {
        if (last == null) {
            return Optional.empty();
        }
        Segment segment = new Segment(changes, nextOffsets, last, Boundary.WINDOW, false, 0);
        changes = new ArrayList<>(changes.size());
        nextOffsets = new HashMap<>();
        last = null;
        return Optional.of(segment);
    }

    @Override
    public boolean isEmpty() {
        return last == null;
    }
}
