package dev.slotless.sink.checkpoint;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One connector's rows of {@code cdc_checkpoint}. Every method works inside the caller's transaction. */
public final class CheckpointTable {
    /** The tables that the sink keeps for itself. */
    public static final List<String> NAMES = List.of("cdc_checkpoint", "cdc_generation", "cdc_columns", "cdc_gaps");

    /** The first key of the sink's advisory locks, "SLOT" in ASCII. The second is a table's OID, or 0. */
    static final int LOCK_SPACE = 0x534C4F54;

    private static final Logger LOG = LoggerFactory.getLogger(CheckpointTable.class);
    private static final int FORMAT = 1;
    private static final String LOCK_TIMEOUT = "55P03";

    private static final String CLAIM = """
            INSERT INTO cdc_checkpoint AS c (connector_name, topic, kafka_partition)
            SELECT ?, * FROM unnest(?::text[], ?::int[]) ORDER BY 2, 3
            ON CONFLICT (connector_name, topic, kafka_partition) DO UPDATE SET epoch = c.epoch + 1
            RETURNING *
            """;

    private static final String READ = """
            SELECT * FROM cdc_checkpoint
            WHERE connector_name = ? AND (topic, kafka_partition) IN (SELECT * FROM unnest(?::text[], ?::int[]))
            ORDER BY topic, kafka_partition
            """;

    private static final String SAVE = """
            UPDATE cdc_checkpoint c
            SET next_offset = u.next_offset, positions = u.positions, last_processed_event_id = u.event,
                topic_id = u.topic_id, unsure_window = u.unsure_window, updated_at = clock_timestamp()
            FROM unnest(?::text[], ?::int[], ?::bigint[], ?::text[]::jsonb[], ?::bigint[], ?::text[], ?::bigint[])
                AS u (topic, kafka_partition, next_offset, positions, event, topic_id, unsure_window)
            WHERE c.connector_name = ? AND c.topic = u.topic AND c.kafka_partition = u.kafka_partition
            """;

    // A locked row's xmax is its locker's transaction. Only this connector's own sessions are ended.
    private static final String END_HOLDERS = """
            SELECT a.pid, pg_terminate_backend(a.pid)
            FROM unnest(?::text[], ?::int[], ?::bigint[]) AS u (topic, kafka_partition, epoch)
            JOIN cdc_checkpoint c USING (topic, kafka_partition)
            JOIN pg_stat_activity a ON a.backend_xid = c.xmax
            WHERE c.connector_name = ? AND c.epoch <= u.epoch
              AND a.usename = session_user AND a.application_name = current_setting('application_name')
            """;

    private final String connector;

    CheckpointTable(String connector) {
        this.connector = connector;
    }

    /** Needs no privilege to create anything if the tables are there. */
    public static void createIfAbsent(Connection connection) throws SQLException {
        for (String name : NAMES) {
            if (!exists(connection, name)) {
                create(connection, Sql.resource(CheckpointTable.class, "tables.sql"));
            }
        }
    }

    /** Concurrent tasks would collide in the system catalogs, in spite of IF NOT EXISTS. */
    public static void create(Connection connection, String script) throws SQLException {
        Sql.execute(connection, "SELECT pg_advisory_xact_lock(?, 0)", LOCK_SPACE);
        Sql.script(connection, script);
    }

    public static boolean exists(Connection connection, String name) throws SQLException {
        return Sql.test(connection, "SELECT to_regclass(?) IS NOT NULL", name);
    }

    /** Raises the partitions' epochs, which fences whoever had them. */
    Map<TopicPartition, Checkpoint> claim(Connection connection, Collection<TopicPartition> partitions)
            throws SQLException {
        return query(connection, CLAIM, partitions);
    }

    /** Waits for a commit that is still under way, so what it returns is final. */
    Map<TopicPartition, Checkpoint> lock(Connection connection, Collection<TopicPartition> partitions)
            throws SQLException {
        return query(connection, READ + "FOR UPDATE", partitions);
    }

    Map<TopicPartition, Checkpoint> read(Connection connection, Collection<TopicPartition> partitions)
            throws SQLException {
        return query(connection, READ, partitions);
    }

    void save(Connection connection, Map<TopicPartition, Checkpoint> checkpoints) throws SQLException {
        Collection<Checkpoint> rows = checkpoints.values();
        Sql.execute(
                connection,
                SAVE,
                topics(checkpoints.keySet()),
                numbers(checkpoints.keySet()),
                rows.stream().mapToLong(Checkpoint::nextOffset).toArray(),
                rows.stream().map(Checkpoint::positionsJson).toArray(String[]::new),
                rows.stream().map(Checkpoint::lastEvent).toArray(Long[]::new),
                rows.stream().map(Checkpoint::topicId).toArray(String[]::new),
                rows.stream().map(Checkpoint::unsureWindow).toArray(Long[]::new),
                connector);
    }

    /** After a lock timeout, ends the sessions that hold these rows with no later epoch than the given one. */
    void endHolders(Connection connection, SQLException failure, Map<TopicPartition, Long> epochs) throws SQLException {
        if (!Failure.state(failure).equals(LOCK_TIMEOUT)) {
            return;
        }
        connection.rollback();
        List<Integer> ended = Sql.list(
                connection,
                END_HOLDERS,
                row -> row.getInt(1),
                topics(epochs.keySet()),
                numbers(epochs.keySet()),
                epochs.values().toArray(Long[]::new),
                connector);
        if (!ended.isEmpty()) {
            LOG.warn("Ended the backends {}, which an earlier task or connection left holding the checkpoint", ended);
        }
    }

    private Map<TopicPartition, Checkpoint> query(
            Connection connection, String sql, Collection<TopicPartition> partitions) throws SQLException {
        return Sql.list(connection, sql, this::entry, connector, topics(partitions), numbers(partitions)).stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    private Map.Entry<TopicPartition, Checkpoint> entry(ResultSet row) throws SQLException {
        TopicPartition partition = new TopicPartition(row.getString("topic"), row.getInt("kafka_partition"));
        String subject = "The row of cdc_checkpoint for connector " + connector + " and partition " + partition;
        if (row.getInt("format") > FORMAT) {
            throw new ConnectException(subject + " has format " + row.getInt("format")
                    + ", and this version of Slotless reads up to " + FORMAT + ". Upgrade it.");
        }
        try {
            return Map.entry(
                    partition,
                    new Checkpoint(
                            row.getLong("epoch"),
                            row.getLong("next_offset"),
                            row.getString("positions"),
                            row.getObject("last_processed_event_id", Long.class),
                            row.getString("topic_id"),
                            row.getObject("unsure_window", Long.class)));
        } catch (IllegalArgumentException e) {
            throw new ConnectException(subject + " has damaged positions. Set them to '{}' and restart the task.", e);
        }
    }

    private static String[] topics(Collection<TopicPartition> partitions) {
        return partitions.stream().map(TopicPartition::topic).toArray(String[]::new);
    }

    private static int[] numbers(Collection<TopicPartition> partitions) {
        return partitions.stream().mapToInt(TopicPartition::partition).toArray();
    }
}
