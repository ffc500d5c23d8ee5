package dev.slotless.sink.decode;

import dev.slotless.jdbc.TableName;
import dev.slotless.sink.decode.Change.Origin;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** One record cannot be applied until somebody acts. It takes no cause, since a cause's message can quote the row. */
public class RecordRefusedException extends ConnectException {
    public static final String RESTART = " Then restart the task, which resumes from its checkpoint.";

    private final transient Origin origin;
    private final boolean badRecord;

    /**
     * Names the record, and ends with the advice to restart the task.
     *
     * @param reason what is wrong and what to do, with no full stop at its end
     * @param badRecord see {@link #isBadRecord}
     */
    public RecordRefusedException(Origin origin, @Nullable TableName table, String reason, boolean badRecord) {
        super("Cannot apply the record at topic " + origin.partition().topic() + ", partition "
                + origin.partition().partition() + ", offset " + origin.offset()
                + (table == null ? "" : " to table " + table) + ". " + reason + "." + RESTART);
        this.origin = origin;
        this.badRecord = badRecord;
    }

    public Origin origin() {
        return origin;
    }

    /**
     * Whether the fault is in the record's own content. Only then may it be dead-lettered: a missing table or privilege
     * would send all the other records after it.
     */
    public boolean isBadRecord() {
        return badRecord;
    }
}
