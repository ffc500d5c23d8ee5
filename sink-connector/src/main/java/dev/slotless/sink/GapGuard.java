package dev.slotless.sink;

import dev.slotless.jdbc.Deadline;
import dev.slotless.record.Provenance;
import dev.slotless.sink.change.RecordRefused;
import dev.slotless.sink.checkpoint.Assignment;
import dev.slotless.sink.checkpoint.Checkpoint;
import dev.slotless.sink.checkpoint.Checkpoints;
import dev.slotless.sink.checkpoint.Trail;
import dev.slotless.sink.checkpoint.Trail.Jump;
import dev.slotless.sink.gap.BrokerSettings;
import dev.slotless.sink.gap.Brokers;
import dev.slotless.sink.gap.Brokers.Log;
import dev.slotless.sink.gap.Gap;
import dev.slotless.sink.gap.GapTable;
import dev.slotless.sink.gap.Seams;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks at each delivery before it is applied, records the gaps that it shows, and stops the task at a certain one. */
final class GapGuard implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(GapGuard.class);
    private static final Duration ROUND = Duration.ofSeconds(5);

    private final SinkConfig config;
    private final Assignment assignment;
    private final Destination destination;
    private final Runnable giveWay;
    private final Checkpoints checkpoints;
    private final GapTable table;
    private final Seams seams;
    private final Brokers brokers;
    private final boolean readsCommitted;
    private final boolean filters;
    private final Set<TopicPartition> suspected = new HashSet<>();
    private Deadline nextRound = Deadline.in(ROUND);
    private boolean transactional;

    /** {@code giveWay} rolls back whatever the task has left open in the destination. */
    GapGuard(SinkConfig config, Assignment assignment, Destination destination, Runnable giveWay) {
        this.config = config;
        this.assignment = assignment;
        this.destination = destination;
        this.giveWay = giveWay;
        checkpoints = new Checkpoints(config.connectorName(), assignment);
        table = new GapTable(config.connectorName());
        seams = new Seams(config.connectorName());
        brokers = new Brokers(BrokerSettings.of(config));
        readsCommitted = config.readsCommitted();
        filters = config.filters();
    }

    /** Afterwards the assignment may no longer await some of the records, which then come again. */
    void examine(List<SinkRecord> records) throws SQLException {
        records.forEach(this::checkIsolation);
        Map<TopicPartition, Trail> trails = assignment.trails();
        boolean round = nextRound.passed();
        // With whole transactions there is no other task, and a look would cost the open transaction.
        if ((round && !config.wholeTransactions()) || trails.values().stream().anyMatch(Trail::isNew)) {
            seams.doubt(assignment.partitions());
        }
        trails.values().removeIf(trail -> !round && !trail.needsExamining());
        Map<TopicPartition, Log> logs = brokers.describe(trails.keySet());

        List<Gap> gaps = new ArrayList<>();
        Map<TopicPartition, Log> unnamed = new HashMap<>();
        trails.forEach((partition, trail) -> {
            Log log = logs.get(partition);
            (log == null ? guess(partition, trail) : judge(partition, trail, log)).ifPresent(gaps::add);
            if (log != null && trail.topicId() == null) {
                unnamed.put(partition, log);
            }
        });
        seams.read(records);
        if (seams.needComparing()) {
            giveWay.run();
            gaps.addAll(destination.transact(seams::compare));
        }
        if (!gaps.isEmpty() || !unnamed.isEmpty()) {
            giveWay.run();
            store(gaps, unnamed);
        }
        trails.forEach((partition, trail) -> trail.examined(mayBeCompaction(trail, logs.get(partition))));
        checkOmittedValues(records);
        if (round) {
            nextRound = Deadline.in(ROUND);
        }
    }

    /** Compaction is harmless only while each record holds its whole row. */
    private void checkOmittedValues(List<SinkRecord> records) throws SQLException {
        for (SinkRecord record : records) {
            if (!new Provenance(record.value()).omitsValues()) {
                continue;
            }
            TopicPartition partition = Assignment.partitionOf(record);
            if (assignment.trail(partition).isUnsure() && !suspected.contains(partition)) {
                giveWay.run();
                String evidence = "Its records omit unchanged values, and compaction may have removed the ones that"
                        + " changed them. Set the source's large.values=always or stop compacting the topic, and run"
                        + " slotless verify --repair";
                store(List.of(Gap.suspected(partition, evidence)), Map.of());
                return;
            }
        }
    }

    private void checkIsolation(SinkRecord record) {
        if (!transactional && new Provenance(record.value()).isTransactional()) {
            if (!readsCommitted) {
                throw new RecordRefused(
                        record,
                        null,
                        "It was written in a Kafka transaction, which may have been aborted. Set "
                                + SinkConfig.ISOLATION + "=read_committed");
            }
            transactional = true;
        }
    }

    private Optional<Gap> judge(TopicPartition partition, Trail trail, Log log) {
        if (trail.topicId() != null && !trail.topicId().equals(log.topicId())) {
            return Optional.of(Gap.recreated(
                    partition, "The topic was recreated: its id was " + trail.topicId() + " and is " + log.topicId()));
        }
        if (trail.wentBack()) {
            return guess(partition, trail);
        }
        long missing = log.start() - trail.needed();
        if (missing > 0 && trail.topicId() == null && trail.needed() == 0) {
            return Optional.of(Gap.suspected(
                    partition, "It began at offset " + log.start() + " when the connector first read it"));
        }
        // A single offset may be a transaction's marker. Only the next record tells whether the topic has those.
        boolean marker = missing == 1 && (trail.jump() == null || transactional);
        return missing > 0 && !marker
                ? Optional.of(Gap.deleted(partition, trail.needed(), log.start()))
                : Optional.empty();
    }

    /** What the offsets alone tell. */
    private Optional<Gap> guess(TopicPartition partition, Trail trail) {
        if (trail.wentBack()) {
            return Optional.of(Gap.recreated(
                    partition, "It ends before its checkpoint, so the topic was recreated or has lost records"));
        }
        Jump jump = trail.jump();
        if (jump == null || isMarker(jump) || suspected.contains(partition)) {
            return Optional.empty();
        }
        return Optional.of(Gap.suspected(
                partition,
                "Offsets between " + jump.from() + " and " + (jump.to() - 1) + " never came. That is harmless after"
                        + " compaction, an aborted transaction or a filter, and a loss after retention. The sink can"
                        + " tell which when it reaches " + BrokerSettings.SERVERS));
    }

    private boolean isMarker(Jump jump) {
        return transactional && jump.single();
    }

    private boolean mayBeCompaction(Trail trail, @Nullable Log log) {
        if (log != null && log.compacted() != null) {
            return log.compacted();
        }
        Jump jump = trail.jump();
        return jump != null && !isMarker(jump) && !filters;
    }

    /** Commits before it stops. The lock keeps an evicted task, which is far behind, from seeing gaps. */
    private void store(List<Gap> gaps, Map<TopicPartition, Log> unnamed) throws SQLException {
        Set<TopicPartition> partitions = new HashSet<>(unnamed.keySet());
        gaps.forEach(gap -> partitions.add(gap.partition()));
        Map<TopicPartition, Checkpoint> locked = destination.transact(connection -> {
            Map<TopicPartition, Checkpoint> current = checkpoints.hold(connection, partitions);
            for (Gap gap : gaps) {
                if (current.containsKey(gap.partition())) {
                    table.record(connection, gap);
                }
            }
            current.forEach((partition, checkpoint) -> {
                Log log = unnamed.get(partition);
                if (log != null) {
                    checkpoint.belongTo(log.topicId(), log.start());
                }
            });
            checkpoints.save(connection, current);
            return current;
        });
        List<Gap> recorded =
                gaps.stream().filter(gap -> locked.containsKey(gap.partition())).toList();
        if (recorded.stream().anyMatch(Gap::stops)) {
            throw Gap.stop(
                    config.connectorName(), recorded.stream().filter(Gap::stops).toList());
        }
        for (Gap gap : recorded) {
            suspected.add(gap.partition());
            LOG.warn("Recorded a suspected gap in cdc_gaps. {}", gap);
        }
        locked.forEach(assignment::named);
    }

    @Override
    public void close() {
        brokers.close();
    }
}
