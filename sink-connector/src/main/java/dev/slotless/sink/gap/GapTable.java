package dev.slotless.sink.gap;

import dev.slotless.jdbc.Sql;
import dev.slotless.sink.checkpoint.Checkpoint;
import dev.slotless.sink.gap.Gap.Cause;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One connector's rows of {@code cdc_gaps}. A partition's rows are written only under the lock on its checkpoint. */
public final class GapTable {
    private static final Logger LOG = LoggerFactory.getLogger(GapTable.class);
    private static final int FORMAT = 1;

    private static final String RECORD = """
            INSERT INTO cdc_gaps (connector_name, topic, kafka_partition, cause, detail, resume_offset)
            SELECT * FROM (VALUES (?, ?, ?, ?, ?, ?::bigint)) AS u (connector, topic, number, cause, detail, resume)
            WHERE NOT EXISTS (
                SELECT FROM cdc_gaps g WHERE g.acknowledged_at IS NULL
                AND (g.connector_name, g.topic, g.kafka_partition, g.cause) = (u.connector, u.topic, u.number, u.cause))
            """;

    private static final String OPEN = """
            SELECT * FROM cdc_gaps WHERE connector_name = ? AND passed_at IS NULL AND cause <> 'suspected'
            ORDER BY detected_at
            """;

    private static final String PASS = """
            UPDATE cdc_gaps SET passed_at = now()
            WHERE connector_name = ? AND topic = ? AND kafka_partition = ? AND cause = ? AND passed_at IS NULL
            """;

    private static final String ACKNOWLEDGED = """
            SELECT true FROM cdc_gaps WHERE connector_name = ? AND detail = ? AND acknowledged_at IS NOT NULL
            """;

    private static final String UNACKNOWLEDGED =
            "SELECT * FROM cdc_gaps WHERE connector_name = ? AND acknowledged_at IS NULL ORDER BY detected_at";

    private record Stored(Gap gap, boolean acknowledged) {}

    private final String connector;

    public GapTable(String connector) {
        this.connector = connector;
    }

    /** Adds nothing while the partition has a gap of the same cause that nobody has acknowledged. */
    public void record(Connection connection, Gap gap) throws SQLException {
        Sql.execute(
                connection,
                RECORD,
                connector,
                gap.partition().topic(),
                gap.partition().partition(),
                gap.cause().word(),
                gap.detail(),
                gap.resumeOffset());
    }

    /**
     * Moves checkpoints that were just claimed past their acknowledged gaps, and throws if they have others. The rows
     * decide, since the evidence may be gone: a recreated topic grows past the checkpoint.
     *
     * @return whether the checkpoints must be saved
     */
    public boolean pass(Connection connection, Map<TopicPartition, Checkpoint> claimed) throws SQLException {
        List<Gap> unacknowledged = new ArrayList<>();
        List<Gap> acknowledged = new ArrayList<>();
        for (Stored stored : Sql.list(connection, OPEN, this::read, connector)) {
            if (claimed.containsKey(stored.gap().partition())) {
                (stored.acknowledged() ? acknowledged : unacknowledged).add(stored.gap());
            }
        }
        if (!unacknowledged.isEmpty()) {
            throw Gap.stop(connector, unacknowledged);
        }
        for (Gap gap : acknowledged) {
            TopicPartition partition = gap.partition();
            Checkpoint checkpoint = claimed.get(partition);
            if (checkpoint != null && gap.resumeOffset() != null) {
                if (gap.cause() == Cause.TOPIC_RECREATED) {
                    checkpoint.forgetTopic();
                }
                checkpoint.advanceTo(gap.resumeOffset());
            }
            Sql.execute(
                    connection,
                    PASS,
                    connector,
                    partition.topic(),
                    partition.partition(),
                    gap.cause().word());
            LOG.info("Going on past an acknowledged gap. {}", gap);
        }
        return !acknowledged.isEmpty();
    }

    /** The open ones, oldest first. None before a task has made its tables. */
    public List<Gap> unacknowledged(Connection connection) throws SQLException {
        return Sql.test(connection, "SELECT to_regclass('cdc_gaps') IS NOT NULL")
                ? Sql.list(connection, UNACKNOWLEDGED, row -> read(row).gap(), connector)
                : List.of();
    }

    boolean isAcknowledged(Connection connection, String detail) throws SQLException {
        return Sql.test(connection, ACKNOWLEDGED, connector, detail);
    }

    private Stored read(ResultSet row) throws SQLException {
        String word = row.getString("cause");
        int format = row.getInt("format");
        Cause cause = Arrays.stream(Cause.values())
                .filter(known -> format <= FORMAT && known.word().equals(word))
                .findFirst()
                .orElseThrow(() -> new ConnectException("A row of cdc_gaps for connector " + connector + " has format "
                        + format + " and cause " + word + ", which this version of Slotless cannot read. Upgrade it."));
        return new Stored(
                new Gap(
                        new TopicPartition(row.getString("topic"), row.getInt("kafka_partition")),
                        cause,
                        row.getString("detail"),
                        row.getObject("resume_offset", Long.class)),
                row.getObject("acknowledged_at") != null);
    }
}
