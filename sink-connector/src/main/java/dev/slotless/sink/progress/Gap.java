package dev.slotless.sink.progress;

import dev.slotless.jdbc.Sql;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * A break in what a partition has brought.
 *
 * @param resumeOffset where reading goes on once the gap is acknowledged, if not at the checkpoint
 */
public record Gap(
        TopicPartition partition,
        Cause cause,
        String detail,
        @Nullable Long resumeOffset) {

    /** The names of these constants are stored in {@code cdc_gaps}, in lower case. */
    public enum Cause {
        RECORDS_DELETED,
        TOPIC_RECREATED,
        SOURCE_LOST_CHANGES,
        /** The only one that does not stop the task. */
        SUSPECTED
    }

    static Gap deleted(TopicPartition partition, long from, long logStart) {
        return new Gap(
                partition,
                Cause.RECORDS_DELETED,
                "Kafka deleted offsets " + from + " to " + (logStart - 1) + " before they were applied",
                logStart);
    }

    static Gap recreated(TopicPartition partition, String evidence) {
        return new Gap(partition, Cause.TOPIC_RECREATED, evidence, 0L);
    }

    public static Gap suspected(TopicPartition partition, String evidence) {
        return new Gap(partition, Cause.SUSPECTED, evidence, null);
    }

    public boolean stops() {
        return cause != Cause.SUSPECTED;
    }

    /** What the task fails with. */
    static ConnectException stop(String connector, List<Gap> gaps) {
        return new ConnectException(gaps.stream().map(Gap::toString).collect(Collectors.joining(" "))
                + " The destination may differ from the source. slotless verify --repair puts that right. By hand: run UPDATE cdc_gaps SET acknowledged_at ="
                + " now() WHERE connector_name = " + Sql.literal(connector) + " AND acknowledged_at IS NULL; in the"
                + " destination and restart the task. To put the tables right, run SELECT slotless.start_over('<source"
                + " connector>'); in the source database, or have a Debezium source"
                + " take a new snapshot.");
    }

    @Override
    public String toString() {
        return "Partition " + partition + ": " + detail + ".";
    }
}
