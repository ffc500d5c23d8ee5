package dev.slotless.sink.checkpoint;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** Keeps a task's {@link Assignment} and the destination's checkpoints in step, inside the caller's transactions. */
public final class Checkpoints {
    private final CheckpointTable table;
    private final Assignment assignment;

    public Checkpoints(String connector, Assignment assignment) {
        this.table = new CheckpointTable(connector);
        this.assignment = assignment;
    }

    /** Takes partitions over. If an evicted task still holds one, this ends its backend and fails, to be tried again. */
    public Map<TopicPartition, Checkpoint> claim(Connection connection, Set<TopicPartition> partitions)
            throws SQLException {
        try {
            return table.claim(connection, partitions);
        } catch (SQLException e) {
            Map<TopicPartition, Long> anyEpoch = new HashMap<>();
            partitions.forEach(partition -> anyEpoch.put(partition, Long.MAX_VALUE));
            table.endHolders(connection, e, anyEpoch);
            throw e;
        }
    }

    /**
     * The first step of every transaction that writes. It returns the checkpoints to go on from, and leaves out those
     * that went back.
     *
     * @throws Fenced if another task has claimed one of them
     */
    public Map<TopicPartition, Checkpoint> lock(Connection connection, Set<TopicPartition> partitions)
            throws SQLException {
        return reconcile(partitions, lockRows(connection, partitions));
    }

    /** Like {@link #lock}, for a transaction that applies nothing, and so passes no trailing records. */
    public Map<TopicPartition, Checkpoint> hold(Connection connection, Set<TopicPartition> partitions)
            throws SQLException {
        Map<TopicPartition, Checkpoint> stored = new HashMap<>(lockRows(connection, partitions));
        for (TopicPartition partition : partitions) {
            if (!assignment.owns(partition, stored.get(partition))) {
                stored.remove(partition);
            }
        }
        return stored;
    }

    private Map<TopicPartition, Checkpoint> lockRows(Connection connection, Set<TopicPartition> partitions)
            throws SQLException {
        try {
            return table.lock(connection, partitions);
        } catch (SQLException e) {
            // The server may not have noticed that this task's previous connection was cut.
            table.endHolders(connection, e, assignment.epochs());
            throw e;
        }
    }

    public void save(Connection connection, Map<TopicPartition, Checkpoint> checkpoints) throws SQLException {
        table.save(connection, checkpoints);
    }

    /** Notices a restore on partitions that have no new records. Writes and locks nothing. */
    public void review(Connection connection) throws SQLException {
        Set<TopicPartition> partitions = assignment.epochs().keySet();
        reconcile(partitions, table.read(connection, partitions));
    }

    private Map<TopicPartition, Checkpoint> reconcile(
            Set<TopicPartition> partitions, Map<TopicPartition, Checkpoint> stored) {
        Map<TopicPartition, Checkpoint> current = new HashMap<>(stored);
        for (TopicPartition partition : partitions) {
            if (!assignment.reconcile(partition, stored.get(partition))) {
                current.remove(partition);
            }
        }
        return current;
    }
}
