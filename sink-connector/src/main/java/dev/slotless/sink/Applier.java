package dev.slotless.sink;

import static java.util.stream.Collectors.toCollection;

import dev.slotless.jdbc.Deadline;
import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.TableName;
import dev.slotless.sink.change.Change;
import dev.slotless.sink.change.Decoder;
import dev.slotless.sink.change.ForeignChanges;
import dev.slotless.sink.change.Partitions;
import dev.slotless.sink.change.SchemalessRows;
import dev.slotless.sink.change.SchemalessSettings;
import dev.slotless.sink.change.TableNameFormat;
import dev.slotless.sink.checkpoint.Assignment;
import dev.slotless.sink.checkpoint.Checkpoint;
import dev.slotless.sink.checkpoint.Checkpoints;
import dev.slotless.sink.checkpoint.Generations;
import dev.slotless.sink.evolution.Attempt;
import dev.slotless.sink.evolution.Evolution;
import dev.slotless.sink.evolution.Unsettled;
import dev.slotless.sink.gap.GapTable;
import dev.slotless.sink.table.Catalog;
import dev.slotless.sink.table.Placed;
import dev.slotless.sink.table.PlaceholderSetting;
import dev.slotless.sink.table.Table;
import dev.slotless.sink.table.UnchangedValues;
import dev.slotless.sink.write.Refusals;
import dev.slotless.sink.write.Trust;
import dev.slotless.sink.write.Writer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Commits a batch together with its checkpoints. Each transaction starts from the checkpoints as the destination holds
 * them, so any call may be repeated after any failure.
 */
final class Applier implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Applier.class);
    private static final Duration REVIEW_INTERVAL = Duration.ofSeconds(5);

    /** One of the {@link Writer}'s ways to write. */
    @FunctionalInterface
    private interface Strategy {
        void write(Connection connection, List<Placed> changes) throws SQLException;
    }

    private final Assignment assignment;
    private final Destination destination;
    private final Checkpoints checkpoints;
    private final GapTable gaps;
    private final Generations generations;
    private final TableNameFormat tableNames;
    private final SchemalessRows schemaless;
    private final ForeignChanges foreign;
    private final UnchangedValues unchanged;
    private final Evolution evolution;
    private final Catalog catalog = new Catalog();
    private final Writer writer;
    private final Trust trust = new Trust();
    private Deadline nextReview = Deadline.in(REVIEW_INTERVAL);

    Applier(SinkConfig config, Assignment assignment, Destination destination, SinkMeters meters) {
        this.assignment = assignment;
        this.destination = destination;
        writer = new Writer(config.strict(), meters.healed);
        schemaless = SchemalessSettings.rows(config);
        Partitions partitions = new Partitions(config.connectorName());
        foreign = new ForeignChanges(partitions, config.keepsNulls());
        unchanged = new UnchangedValues(PlaceholderSetting.of(config), partitions, config.strict());
        checkpoints = new Checkpoints(config.connectorName(), assignment);
        gaps = new GapTable(config.connectorName());
        generations = new Generations(config.connectorName());
        tableNames = config.tableNameFormat();
        evolution = new Evolution(config.connectorName(), config.schemaEvolution(), catalog);
    }

    /** Takes over the partitions that are new to this task, or whose checkpoint went back. */
    void claim() throws SQLException {
        Set<TopicPartition> partitions = assignment.unclaimed();
        if (!partitions.isEmpty()) {
            assignment.claimed(destination.transact(connection -> {
                Map<TopicPartition, Checkpoint> claimed = checkpoints.claim(connection, partitions);
                if (gaps.pass(connection, claimed)) {
                    checkpoints.save(connection, claimed);
                }
                return claimed;
            }));
        }
    }

    void apply(List<SinkRecord> batch) throws SQLException {
        Set<TopicPartition> partitions =
                batch.stream().map(Assignment::partitionOf).collect(toCollection(HashSet::new));
        if (trust.holds()) {
            if (passes(partitions, batch, writer::writePlainly)) {
                return;
            }
            trust.lose();
        }
        if (!passes(partitions, batch, writer::writeFolded)) {
            commit(partitions, batch, writer::writeInOrder, new Attempt(true));
        }
    }

    private boolean passes(Set<TopicPartition> partitions, List<SinkRecord> batch, Strategy strategy)
            throws SQLException {
        try {
            commit(partitions, batch, strategy, new Attempt(false));
            return true;
        } catch (SQLException e) {
            if (Failure.of(e).isTransient()) {
                throw e;
            }
            LOG.debug("Applying a batch with more care, because it was refused as a whole. {}", Refusals.explain(e));
            catalog.forget();
            return false;
        }
    }

    /** Moves the checkpoint past a record that is in the dead-letter queue. */
    void pass(SinkRecord record) throws SQLException {
        TopicPartition partition = Assignment.partitionOf(record);
        assignment.committed(destination.transact(connection -> {
            Map<TopicPartition, Checkpoint> locked = checkpoints.lock(connection, Set.of(partition));
            locked.values().forEach(checkpoint -> checkpoint.advanceTo(record.originalKafkaOffset() + 1));
            checkpoints.save(connection, locked);
            return locked;
        }));
    }

    /** Looks after the checkpoints that no batch has touched. */
    void tend() throws SQLException {
        Set<TopicPartition> trailing = assignment.trailing();
        if (!trailing.isEmpty()) {
            commit(trailing, List.of(), writer::writeFolded, new Attempt(false));
        }
        if (nextReview.passed()) {
            destination.transact(connection -> {
                checkpoints.review(connection);
                return true;
            });
            nextReview = Deadline.in(REVIEW_INTERVAL);
        }
    }

    /** Each new beginning has a lock or a committed preparation more than the last, so there are few. */
    private void commit(Set<TopicPartition> partitions, List<SinkRecord> batch, Strategy strategy, Attempt attempt)
            throws SQLException {
        while (true) {
            try {
                transact(partitions, batch, strategy, attempt);
                return;
            } catch (Unsettled e) {
                destination.transact(connection -> {
                    attempt.prepare(connection);
                    return true;
                });
            }
        }
    }

    private void transact(Set<TopicPartition> partitions, List<SinkRecord> batch, Strategy strategy, Attempt attempt)
            throws SQLException {
        writer.healed().begin();
        assignment.committed(destination.transact(connection -> {
            Map<TopicPartition, Checkpoint> locked = checkpoints.lock(connection, partitions);
            List<Change> changes = schemaless.fill(connection, foreign.route(connection, newChanges(batch, locked)));
            if (!changes.isEmpty()) {
                Map<TableName, Table> tables = evolution.tables(connection, changes, attempt);
                List<Change> admitted = generations.admit(connection, changes, tables);
                List<Placed> placed = evolution.place(connection, admitted, tables, attempt);
                strategy.write(connection, unchanged.fill(connection, placed));
            }
            checkpoints.save(connection, locked);
            return locked;
        }));
        writer.healed().committed();
    }

    /** Moves the checkpoints past the batch, and returns the changes that they had not seen. */
    private List<Change> newChanges(List<SinkRecord> batch, Map<TopicPartition, Checkpoint> locked) {
        Decoder decoder = new Decoder(tableNames, destination.defaultSchema());
        List<Change> changes = new ArrayList<>(batch.size());
        for (SinkRecord record : batch) {
            Checkpoint checkpoint = locked.get(Assignment.partitionOf(record));
            if (checkpoint != null && record.originalKafkaOffset() >= checkpoint.nextOffset()) {
                checkpoint.advanceTo(record.originalKafkaOffset() + 1);
                decoder.decode(record).flatMap(checkpoint::admit).ifPresent(changes::add);
            }
        }
        return changes;
    }

    @Override
    public void close() {
        destination.close();
    }
}
