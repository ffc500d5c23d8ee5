package dev.slotless.sink;

import dev.slotless.jdbc.TableName;
import dev.slotless.sink.change.Change;
import dev.slotless.sink.change.Decoder;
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
import dev.slotless.sink.table.Binder;
import dev.slotless.sink.table.Catalog;
import dev.slotless.sink.table.Placed;
import dev.slotless.sink.table.Table;
import dev.slotless.sink.transaction.Audit;
import dev.slotless.sink.transaction.Cutter;
import dev.slotless.sink.transaction.ForeignKeys;
import dev.slotless.sink.transaction.Objection;
import dev.slotless.sink.transaction.Piece;
import dev.slotless.sink.transaction.Shortcut;
import dev.slotless.sink.transaction.TransactionWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Commits only where a source transaction ends, and keeps the destination's transaction open until one does. It keeps
 * no record that it has written, so after a rollback the partition is read again from its checkpoint.
 */
final class TransactionApplier {
    private static final class Open {
        final TopicPartition partition;
        final Checkpoint checkpoint;
        final TransactionWriter writer;
        boolean changed;

        Open(TopicPartition partition, Checkpoint checkpoint, TransactionWriter writer) {
            this.partition = partition;
            this.checkpoint = checkpoint;
            this.writer = writer;
        }
    }

    private final SinkConfig config;
    private final Assignment assignment;
    private final Destination destination;
    private final Runnable onCommit;
    private final Checkpoints checkpoints;
    private final Generations generations;
    private final ForeignKeys foreignKeys;
    private final TableNameFormat tableNames;
    private final SchemalessRows schemaless;
    private final Audit audit;
    private final Shortcut shortcut = new Shortcut();
    private final Binder binder = new Binder(true);
    private Evolution evolution;
    private Cutter cutter = new Cutter();
    private @Nullable Open open;
    private Attempt attempt = new Attempt(false);
    private boolean recovering;

    TransactionApplier(
            SinkConfig config, Assignment assignment, Destination destination, SinkMeters meters, Runnable onCommit) {
        this.config = config;
        this.assignment = assignment;
        this.destination = destination;
        this.onCommit = onCommit;
        checkpoints = new Checkpoints(config.connectorName(), assignment);
        generations = new Generations(config.connectorName());
        foreignKeys = new ForeignKeys(config.connectorName(), config.foreignKeys());
        tableNames = config.tableNameFormat();
        schemaless = SchemalessSettings.rows(config);
        audit = new Audit(config.strict(), meters.healed);
        evolution = newEvolution();
    }

    /** An empty batch means that the topic is quiet, and that no window's end is worth waiting for. */
    void apply(List<SinkRecord> batch) throws SQLException {
        try {
            Decoder decoder = new Decoder(tableNames, destination.defaultSchema());
            for (SinkRecord record : batch) {
                if (assignment.awaits(record)) {
                    boolean unsure =
                            assignment.trail(Assignment.partitionOf(record)).isUnsure();
                    cutter.add(record, decoder.decode(record).orElse(null), unsure);
                }
            }
            Optional<Piece> piece = cutter.takeWhole().or(() -> batch.isEmpty() ? Optional.empty() : cutter.takePart());
            if (piece.isPresent()) {
                writeOrStartOver(piece.get());
            }
        } catch (SQLException | RuntimeException e) {
            startOver();
            recovering = true;
            throw e;
        }
    }

    /** Whether all that was delivered is committed. */
    boolean isSettled() {
        return open == null && cutter.isEmpty();
    }

    /** Whether nothing has been committed since the last failure. */
    boolean isRecovering() {
        return recovering;
    }

    /** Gives up all that is not committed. */
    void startOver() {
        rollBack();
        cutter = new Cutter();
        assignment.rewind();
    }

    /** Each new beginning has a preparation, a closer look or a relaxed key more than the last, so there are few. */
    private void writeOrStartOver(Piece piece) throws SQLException {
        boolean first = open == null;
        do {
            try {
                write(piece);
                return;
            } catch (Unsettled e) {
                rollBack();
                destination.run(attempt::prepare);
            } catch (Objection e) {
                rollBack();
                overcome(e, piece);
            }
        } while (first);
        startOver();
    }

    private void overcome(Objection objection, Piece piece) throws SQLException {
        if (objection.mayBeAboutValues() && !attempt.afterRefusal()) {
            attempt = new Attempt(true);
        } else if (!destination.transact(connection -> foreignKeys.relax(connection, objection, piece.nextOffset()))) {
            destination.run(foreignKeys::restoreDeferred);
            throw objection.refusal();
        }
    }

    private void write(Piece piece) throws SQLException {
        boolean committed = destination.proceed(connection -> {
            Open current = open == null ? begin(connection, Assignment.partitionOf(piece.last())) : open;
            open = current;
            return current != null && write(connection, current, piece);
        });
        if (open == null) {
            // The checkpoint went back, and the partition is claimed anew.
            startOver();
        } else if (committed) {
            assignment.committed(Map.of(open.partition, open.checkpoint));
            audit.committed();
            open = null;
            attempt = new Attempt(false);
            recovering = false;
            onCommit.run();
        }
    }

    private @Nullable Open begin(Connection connection, TopicPartition partition) throws SQLException {
        Checkpoint checkpoint = checkpoints.lock(connection, Set.of(partition)).get(partition);
        audit.begin();
        return checkpoint == null
                ? null
                : new Open(
                        partition,
                        checkpoint,
                        new TransactionWriter(connection, binder, audit, shortcut, config.foreignKeys()));
    }

    /** Returns whether to commit. */
    private boolean write(Connection connection, Open current, Piece piece) throws SQLException {
        current.checkpoint.follow(assignment.trail(current.partition));
        List<Change> changes = new ArrayList<>();
        for (Change change : piece.changes()) {
            long offset = change.origin().originalKafkaOffset();
            if (offset >= current.checkpoint.nextOffset()) {
                current.checkpoint.advanceTo(offset + 1);
                current.checkpoint.admit(change).ifPresent(changes::add);
            }
        }
        current.checkpoint.advanceTo(piece.nextOffset());
        current.checkpoint.dropped(cutter.takeReplays());
        if (current.changed && attempt.isExclusive()) {
            current.writer.makeWayForDdl();
        }
        current.changed |= !changes.isEmpty();
        if (!current.writer.write(changes.isEmpty() ? List.of() : place(connection, changes), piece)) {
            return false;
        }
        // The marks of a replay say nothing of the present.
        if (current.changed && piece.end() == Piece.End.WINDOW) {
            foreignKeys.restore(connection, piece);
        }
        checkpoints.save(connection, Map.of(current.partition, current.checkpoint));
        return true;
    }

    private List<Placed> place(Connection connection, List<Change> unfilled) throws SQLException {
        List<Change> changes = schemaless.fill(connection, unfilled);
        Map<TableName, Table> tables = evolution.tables(connection, changes, attempt);
        return evolution.place(connection, generations.admit(connection, changes, tables), tables, attempt);
    }

    /** What was learnt of the tables may rest on changes that are now undone. */
    private void rollBack() {
        destination.rollBack();
        open = null;
        evolution = newEvolution();
    }

    private Evolution newEvolution() {
        return new Evolution(config.connectorName(), config.schemaEvolution(), new Catalog());
    }
}
