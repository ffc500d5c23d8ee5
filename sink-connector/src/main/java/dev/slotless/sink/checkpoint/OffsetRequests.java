package dev.slotless.sink.checkpoint;

import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;

/**
 * Carries a request to Connect's offset endpoints over to the checkpoint. Going back forgets the positions, which would
 * drop the records as replays. Generations and columns stay: a truncate that ran again would remove the rows of other
 * partitions, and old records must still find renamed columns.
 */
public final class OffsetRequests {
    private static final String MOVE = """
            INSERT INTO cdc_checkpoint AS c (connector_name, topic, kafka_partition, next_offset) VALUES (?, ?, ?, ?)
            ON CONFLICT (connector_name, topic, kafka_partition) DO UPDATE
            SET next_offset = excluded.next_offset, epoch = c.epoch + 1, topic_id = NULL, updated_at = now(),
                positions = CASE WHEN excluded.next_offset > c.next_offset THEN c.positions ELSE '{}' END,
                last_processed_event_id =
                    CASE WHEN excluded.next_offset > c.next_offset THEN c.last_processed_event_id END
            WHERE c.next_offset <> excluded.next_offset
            """;

    private static final String PARTITIONS =
            "SELECT topic, kafka_partition FROM cdc_checkpoint WHERE connector_name = ?";

    private OffsetRequests() {}

    /** A null offset is a reset. No offsets at all are a reset of a connector whose consumer group has none. */
    public static void carryOut(Connection connection, String connector, Map<TopicPartition, Long> offsets)
            throws SQLException {
        Iterable<TopicPartition> partitions = offsets.isEmpty()
                ? Sql.list(
                        connection, PARTITIONS, row -> new TopicPartition(row.getString(1), row.getInt(2)), connector)
                : offsets.keySet();
        for (TopicPartition partition : partitions) {
            long offset = Objects.requireNonNullElse(offsets.get(partition), 0L);
            Sql.execute(connection, MOVE, connector, partition.topic(), partition.partition(), offset);
        }
    }
}
