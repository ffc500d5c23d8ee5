package dev.slotless.sink.checkpoint;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A task's partitions, and where the consumer stands in each against its checkpoint. It does no I/O. */
public final class Assignment {
    private static final Logger LOG = LoggerFactory.getLogger(Assignment.class);

    /** Only records that arrive while reading are applied. The seek brings the others again. */
    private enum Stage {
        UNCLAIMED,
        CLAIMED,
        SEEKING,
        READING
    }

    private static final class State {
        Stage stage = Stage.UNCLAIMED;
        long epoch;
        /** The offset of the last seek. */
        long start;
        /** The offset that the checkpoint is known to have committed. */
        long applied;
        /** Ahead of {@link #applied} when the last records never reached the task, as behind a filter. */
        long consumed;

        Trail trail = new Trail();
    }

    private final Map<TopicPartition, State> states = new HashMap<>();
    private final Tally tally = new Tally();
    private volatile long lastEvent;

    /** Transforms can rename a record's topic, and the checkpoint counts in the one that was read. */
    public static TopicPartition partitionOf(SinkRecord record) {
        return new TopicPartition(record.originalTopic(), record.originalKafkaPartition());
    }

    public void add(Collection<TopicPartition> partitions) {
        partitions.forEach(partition -> states.put(partition, new State()));
    }

    public void remove(Collection<TopicPartition> partitions) {
        partitions.forEach(states::remove);
    }

    public Set<TopicPartition> partitions() {
        return Set.copyOf(states.keySet());
    }

    /** Reads again all that is not committed. It claims nothing, or an evicted task would fence its successor. */
    public void rewind() {
        for (State state : states.values()) {
            if (state.stage == Stage.READING) {
                state.stage = Stage.CLAIMED;
                state.start = state.applied;
            }
        }
    }

    /** The offsets that the consumer must be sent to before its next poll. Each is handed out once. */
    public Map<TopicPartition, Long> takeSeeks() {
        Map<TopicPartition, Long> seeks = new HashMap<>();
        states.forEach((partition, state) -> {
            if (state.stage == Stage.CLAIMED) {
                state.stage = Stage.SEEKING;
                seeks.put(partition, state.start);
            }
        });
        return seeks;
    }

    /** Takes note of a fresh poll, before which the worker has carried out the seeks. */
    public void polled(Collection<SinkRecord> records) {
        for (State state : states.values()) {
            if (state.stage == Stage.SEEKING) {
                state.stage = Stage.READING;
                state.trail.sought(state.start);
            }
        }
        for (SinkRecord record : records) {
            State state = reading(partitionOf(record));
            if (state != null) {
                state.trail.delivered(record.originalKafkaOffset());
            }
        }
    }

    /** Those of the partitions that are being read. */
    public Map<TopicPartition, Trail> trails() {
        Map<TopicPartition, Trail> trails = new HashMap<>();
        states.forEach((partition, state) -> {
            if (state.stage == Stage.READING) {
                trails.put(partition, state.trail);
            }
        });
        return trails;
    }

    public Trail trail(TopicPartition partition) {
        State state = states.get(partition);
        return state == null ? new Trail() : state.trail;
    }

    /** Takes note of a committed topic id. If the checkpoint has moved with it, the partition is claimed anew. */
    public void named(TopicPartition partition, Checkpoint checkpoint) {
        State state = states.get(partition);
        if (state != null) {
            state.trail.belongsTo(checkpoint.topicId());
            if (checkpoint.nextOffset() != state.applied) {
                state.stage = Stage.UNCLAIMED;
            }
        }
    }

    /** Whether a record is this task's to apply, and has not been. */
    public boolean awaits(SinkRecord record) {
        State state = reading(partitionOf(record));
        return state != null && record.originalKafkaOffset() >= state.applied;
    }

    /** Takes note of the offsets up to which the worker has delivered or dropped every record. */
    public void consumed(Map<TopicPartition, OffsetAndMetadata> offsets) {
        offsets.forEach((partition, offset) -> {
            State state = reading(partition);
            if (state != null) {
                state.consumed = offset.offset();
                state.trail.reached(state.consumed);
            }
        });
    }

    /** The partitions whose checkpoint has yet to pass records that the worker dropped. */
    public Set<TopicPartition> trailing() {
        return where(state -> state.stage == Stage.READING && state.consumed > state.applied);
    }

    /** Whether a claim, a seek or a move past dropped records is owed. */
    public boolean isBehind() {
        return states.values().stream()
                .anyMatch(state -> state.stage != Stage.READING || state.consumed > state.applied);
    }

    /** What the checkpoints hold, for the consumer group. */
    public Map<TopicPartition, OffsetAndMetadata> applied() {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        states.forEach((partition, state) -> {
            if (state.stage == Stage.READING && state.applied > 0) {
                // The worker takes an offset that it sought for committed, and skips an equal commit. Without the
                // metadata, a group that a crash left behind the checkpoint would show lag until the next record.
                offsets.put(partition, new OffsetAndMetadata(state.applied, "epoch " + state.epoch));
            }
        });
        return offsets;
    }

    public Set<TopicPartition> unclaimed() {
        return where(state -> state.stage == Stage.UNCLAIMED);
    }

    /** Call this only once the claim has committed. */
    public void claimed(Map<TopicPartition, Checkpoint> checkpoints) {
        checkpoints.forEach((partition, checkpoint) -> {
            State state = new State();
            state.stage = Stage.CLAIMED;
            state.epoch = checkpoint.epoch();
            state.start = checkpoint.nextOffset();
            state.applied = checkpoint.nextOffset();
            state.trail = new Trail(checkpoint);
            states.put(partition, state);
            LOG.info("Partition {} resumes at offset {} with epoch {}", partition, state.start, state.epoch);
        });
    }

    /** Call this only once the checkpoints have committed. */
    public void committed(Map<TopicPartition, Checkpoint> checkpoints) {
        checkpoints.forEach((partition, checkpoint) -> {
            tally.take(checkpoint.tally());
            lastEvent = Math.max(lastEvent, Objects.requireNonNullElse(checkpoint.lastEvent(), 0L));
            State state = reading(partition);
            if (state != null) {
                state.applied = checkpoint.nextOffset();
            }
        });
    }

    /** Of all that was committed. */
    public Tally tally() {
        return tally;
    }

    /** The greatest event id that was committed, or 0. */
    public long lastEvent() {
        return lastEvent;
    }

    /** The epoch of each partition that is being read. */
    Map<TopicPartition, Long> epochs() {
        return states.entrySet().stream()
                .filter(entry -> entry.getValue().stage == Stage.READING)
                .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().epoch));
    }

    /**
     * Compares a row that was just read with what this task remembers. A row that is ahead tells of a commit whose
     * answer was lost. One that is behind or gone tells of a restore, and the partition starts over from it.
     *
     * @return whether the task may go on from this row, which it then moves past any trailing records
     */
    boolean reconcile(TopicPartition partition, @Nullable Checkpoint stored) {
        State state = reading(partition);
        if (state == null || !owns(partition, stored) || stored == null) {
            return false;
        }
        state.applied = stored.nextOffset();
        stored.follow(state.trail);
        stored.advanceTo(state.consumed);
        return true;
    }

    /** Whether a row is as this task claimed it. Unlike {@link #reconcile}, it also answers while a seek is owed. */
    boolean owns(TopicPartition partition, @Nullable Checkpoint stored) {
        State state = states.get(partition);
        if (state == null || state.stage == Stage.UNCLAIMED) {
            return false;
        }
        if (stored != null && stored.epoch() > state.epoch) {
            throw new Fenced(partition);
        }
        if (stored == null || stored.epoch() < state.epoch || stored.nextOffset() < state.applied) {
            LOG.warn(
                    "The checkpoint of partition {} is no longer at offset {}, as after a restore. Going back to it.",
                    partition,
                    state.applied);
            state.stage = Stage.UNCLAIMED;
            return false;
        }
        return true;
    }

    private @Nullable State reading(TopicPartition partition) {
        State state = states.get(partition);
        return state != null && state.stage == Stage.READING ? state : null;
    }

    private Set<TopicPartition> where(Predicate<State> test) {
        return states.entrySet().stream()
                .filter(entry -> test.test(entry.getValue()))
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }
}
