package dev.slotless.sink.change;

import dev.slotless.jdbc.TableName;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** One record cannot be applied until somebody acts. It takes no cause, since a cause's message can quote the row. */
public final class RecordRefused extends ConnectException {
    private final transient SinkRecord record;
    private final boolean ownFault;

    /** The reason says what is wrong and what to do, with no full stop at its end. */
    public RecordRefused(SinkRecord record, @Nullable TableName table, String reason) {
        this(record, table, reason, false);
    }

    private RecordRefused(SinkRecord record, @Nullable TableName table, String reason, boolean ownFault) {
        super("Cannot apply the record at topic " + record.originalTopic() + ", partition "
                + record.originalKafkaPartition() + ", offset " + record.originalKafkaOffset()
                + (table == null ? "" : " to table " + table) + ". " + reason
                + ". Then restart the task, which resumes from its checkpoint.");
        this.record = record;
        this.ownFault = ownFault;
    }

    /** For a fault in the record's own content, which its neighbours need not share. */
    public static RecordRefused bad(SinkRecord record, @Nullable TableName table, String reason) {
        return new RecordRefused(record, table, reason, true);
    }

    public SinkRecord record() {
        return record;
    }

    /** Only such a record may be dead-lettered. A missing table or privilege would send all the others after it. */
    public boolean isOwnFault() {
        return ownFault;
    }
}
