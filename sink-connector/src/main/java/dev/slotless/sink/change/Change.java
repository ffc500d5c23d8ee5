package dev.slotless.sink.change;

import dev.slotless.jdbc.TableName;
import dev.slotless.record.ChangeRecord;
import dev.slotless.record.Operation;
import org.apache.kafka.connect.sink.SinkRecord;

/** A decoded record, with where it came from and where it goes. */
public record Change(SinkRecord origin, ChangeRecord event, TableName destination) {

    public boolean isTruncate() {
        return event.operation() == Operation.TRUNCATE;
    }

    /** The truncate that this change's generation tells of. */
    public Change asTruncate() {
        ChangeRecord truncate = new ChangeRecord(
                Operation.TRUNCATE,
                null,
                null,
                null,
                event.database(),
                event.schema(),
                event.table(),
                event.timestamp(),
                event.sequence(),
                event.marks(),
                event.generation());
        return new Change(origin, truncate, destination);
    }

    public RecordRefused refused(String reason) {
        return new RecordRefused(origin, destination, reason);
    }

    /** See {@link RecordRefused#bad}. */
    public RecordRefused bad(String reason) {
        return RecordRefused.bad(origin, destination, reason);
    }

    /** A record's own text shows its values. */
    @Override
    public String toString() {
        return event + " for " + destination;
    }
}
