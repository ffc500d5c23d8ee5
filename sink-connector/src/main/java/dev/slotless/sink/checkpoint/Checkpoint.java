package dev.slotless.sink.checkpoint;

import dev.slotless.record.ChangeRecord;
import dev.slotless.record.ChangeRecord.Sequence;
import dev.slotless.record.Json;
import dev.slotless.record.Position;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One partition's row of {@code cdc_checkpoint}. A transaction reads it, moves it along with its batch, and saves it. */
public final class Checkpoint {
    private final long epoch;
    private final Map<String, Position> positions = new HashMap<>();
    private long nextOffset;
    private @Nullable Long lastEvent;

    /** Throws {@link IllegalArgumentException} if the positions are damaged. */
    Checkpoint(long epoch, long nextOffset, String positionsJson, @Nullable Long lastEvent) {
        this.epoch = epoch;
        this.nextOffset = nextOffset;
        this.lastEvent = lastEvent;
        if (!(Json.read(positionsJson) instanceof Map<?, ?> streams)) {
            throw new IllegalArgumentException("The positions are no JSON object");
        }
        streams.forEach(
                (stream, position) -> positions.put(String.valueOf(stream), Position.parse(Json.write(position))));
    }

    public long nextOffset() {
        return nextOffset;
    }

    public void advanceTo(long offset) {
        nextOffset = Math.max(nextOffset, offset);
    }

    /** Takes note of a change, unless the source has sent it before. */
    public boolean admit(ChangeRecord event) {
        Sequence sequence = event.sequence();
        if (sequence == null) {
            return true;
        }
        Position position = sequence.position();
        Position last = positions.get(sequence.stream());
        if (last != null && !position.isAfter(last)) {
            return false;
        }
        positions.put(sequence.stream(), position);
        // A snapshot chunk, which has no transaction, numbers its rows instead.
        if (position.txid() != 0) {
            lastEvent = position.event();
        }
        return true;
    }

    long epoch() {
        return epoch;
    }

    @Nullable
    Long lastEvent() {
        return lastEvent;
    }

    String positionsJson() {
        Map<String, @Nullable Object> streams = new HashMap<>();
        positions.forEach((stream, position) -> streams.put(stream, Json.read(position.toString())));
        return Json.write(streams);
    }
}
