package dev.slotless.sink.change;

import dev.slotless.jdbc.TableName;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** One record cannot be applied until somebody acts. It takes no cause, since a cause's message can quote the row. */
public final class RecordRefused extends ConnectException {

    /** The reason says what is wrong and what to do, with no full stop at its end. */
    public RecordRefused(SinkRecord record, @Nullable TableName table, String reason) {
        super("Cannot apply the record at topic " + record.originalTopic() + ", partition "
                + record.originalKafkaPartition() + ", offset " + record.originalKafkaOffset()
                + (table == null ? "" : " to table " + table) + ". " + reason
                + ". Then restart the task, which resumes from its checkpoint.");
    }
}
