package dev.slotless.sink;

import dev.slotless.config.Version;
import dev.slotless.jdbc.Failure;
import dev.slotless.metrics.Meters;
import dev.slotless.sink.checkpoint.Assignment;
import dev.slotless.sink.checkpoint.Fenced;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies its partitions' records to the destination. Offsets are reported only for what is committed there. */
@SuppressWarnings("NullAway.Init") // Connect calls start() first.
public final class SlotlessSinkTask extends SinkTask {
    private static final Logger LOG = LoggerFactory.getLogger(SlotlessSinkTask.class);

    private final Assignment assignment = new Assignment();
    private final SinkMeters counts = new SinkMeters();
    private Meters meters;
    private Applier applier;
    private Isolator isolator;
    private @Nullable TransactionApplier transactions;
    private Background background;
    private GapGuard guard;
    private Retries retries;
    private OffsetCommits offsetCommits;
    private int batchSize;
    /** Whether the last {@code put} threw, so that the worker delivers its records again. */
    private boolean refused;
    /** What the checkpoints held when the background thread was last at rest. */
    private Map<TopicPartition, OffsetAndMetadata> applied = new HashMap<>();

    @Override
    public String version() {
        return Version.CURRENT;
    }

    @Override
    public void start(Map<String, String> settings) {
        SinkConfig config = new SinkConfig(settings);
        Destination destination = new Destination(config);
        background = new Background(destination::abort);
        applier = new Applier(config, assignment, destination, counts);
        TransactionRules.check(config);
        config.requireNoLoss();
        isolator =
                new Isolator(applier, config.deadLetters() ? context.errantRecordReporter() : null, counts.deadLetters);
        retries = new Retries(config, context, counts.retries);
        if (config.wholeTransactions()) {
            transactions = new TransactionApplier(config, assignment, destination, counts, retries::progressed);
        }
        guard = new GapGuard(config, assignment, destination, this::giveWay);
        offsetCommits = new OffsetCommits(context);
        batchSize = config.batchSize();
        meters = counts.register(config, assignment, destination);
        // The first poll would otherwise last until a record comes, and keep a stale lag on show.
        offsetCommits.hurry();
    }

    @Override
    public void open(Collection<TopicPartition> partitions) {
        abandonWork();
        assignment.add(partitions);
        if (transactions != null) {
            TransactionRules.check(assignment.partitions());
        }
        if (refused || !background.isDone()) {
            // The records at hand were read before any seek. The work that gets rid of them claims.
            return;
        }
        try {
            applier.claim();
            context.offset(assignment.takeSeeks());
        } catch (SQLException e) {
            // Any exception from here would fail the task. The next put tries again, and can wait.
            LOG.warn("Cannot claim the partitions {} yet: {}", partitions, Failure.describe(e));
        }
        offsetCommits.hurry();
    }

    /** Takes records only once the last ones are written, and returns while these are. */
    @Override
    public void put(Collection<SinkRecord> records) {
        refused = true;
        finishWork();
        refused = false;

        assignment.polled(records);
        // Only now, because after an exception the worker would seek and still deliver these records again.
        context.offset(assignment.takeSeeks());
        if (offsetCommits.delivered(records.isEmpty())) {
            applied = assignment.applied();
        }
        List<SinkRecord> delivered = List.copyOf(records);
        background.start(() -> write(delivered));
    }

    private void finishWork() {
        retries.requireDue();
        try {
            if (!background.finish()) {
                throw retries.unfinished();
            }
        } catch (SQLException e) {
            throw retries.after(e);
        } catch (Fenced e) {
            throw retries.after(e);
        }
        if (transactions != null && transactions.isRecovering()) {
            retries.postponed();
        } else {
            retries.succeeded();
        }
    }

    private void write(List<SinkRecord> records) throws SQLException {
        counts.delivered(records, isSettled() && (transactions == null || !transactions.isRecovering()));
        applier.claim();
        guard.examine(records.stream().filter(assignment::awaits).toList());
        apply(records.stream().filter(assignment::awaits).toList());
        if (isSettled()) {
            applier.tend();
        }
    }

    private void apply(List<SinkRecord> records) throws SQLException {
        if (transactions != null && records.isEmpty()) {
            transactions.apply(records);
        }
        int from = 0;
        while (from < records.size()) {
            long start = System.nanoTime();
            int to = from + Math.min(batchSize, records.size() - from);
            if (transactions == null) {
                isolator.apply(records.subList(from, to));
                retries.progressed();
            } else {
                transactions.apply(records.subList(from, to));
            }
            counts.batches.ended(start);
            from = to;
        }
    }

    private void giveWay() {
        if (transactions != null && !transactions.isSettled()) {
            transactions.startOver();
        }
    }

    private boolean isSettled() {
        return transactions == null || transactions.isSettled();
    }

    @Override
    public Map<TopicPartition, OffsetAndMetadata> preCommit(Map<TopicPartition, OffsetAndMetadata> consumed) {
        if (background.rests()) {
            applied = assignment.applied();
            if (background.isDone() && isSettled()) {
                assignment.consumed(consumed);
            }
            if (!refused && (!background.isDone() || assignment.isBehind())) {
                offsetCommits.hurry();
            }
        }
        Map<TopicPartition, OffsetAndMetadata> reported = new HashMap<>(applied);
        reported.keySet().retainAll(consumed.keySet());
        return reported;
    }

    @Override
    public void close(Collection<TopicPartition> partitions) {
        abandonWork();
        if (transactions != null && !partitions.isEmpty()) {
            transactions.startOver();
        }
        assignment.remove(partitions);
        partitions.forEach(applied::remove);
        retries.partitionsRevoked();
    }

    /** A rebalance cannot wait, so work that takes long ends as if the connection had been cut. */
    private void abandonWork() {
        if (!background.rests()) {
            background.cutShort();
            if (transactions != null) {
                transactions.startOver();
            }
        }
    }

    @Override
    public void stop() {
        // Connect also stops a task whose start failed.
        if (applier != null) {
            background.close();
            applier.close();
        }
        if (guard != null) {
            guard.close();
        }
        if (meters != null) {
            meters.close();
        }
    }
}
