package dev.slotless.sink.change;

import dev.slotless.jdbc.TableName;
import dev.slotless.record.ChangeRecord;
import dev.slotless.record.ChangeRecord.Image;
import dev.slotless.record.Envelope;
import dev.slotless.record.Mark;
import dev.slotless.record.Operation;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** A decoded record, with where it came from and where it goes. */
public record Change(SinkRecord origin, ChangeRecord event, TableName destination) {

    public boolean isTruncate() {
        return event.operation() == Operation.TRUNCATE;
    }

    /** Whether a source other than Slotless wrote it. */
    public boolean isForeign() {
        return event.sequence() == null;
    }

    boolean isFromPostgres() {
        return "postgresql".equals(field(field(origin.value(), Envelope.SOURCE), Envelope.Source.CONNECTOR));
    }

    private static @Nullable Object field(@Nullable Object object, String name) {
        if (object instanceof Struct struct) {
            return struct.schema().field(name) == null ? null : struct.get(name);
        }
        return object instanceof Map<?, ?> map ? map.get(name) : null;
    }

    /** The truncate that this change's generation tells of. */
    public Change asTruncate() {
        return with(Operation.TRUNCATE, null, null);
    }

    /** The same change, expecting no more of its row than one that is made during a snapshot. */
    public Change asUpsert() {
        Set<Mark> marks = EnumSet.of(Mark.LOADING);
        marks.addAll(event.marks());
        // Its new key may be taken already, so a key change is a delete and a create.
        marks.remove(Mark.KEY_CHANGE);
        return with(event.operation(), event.before(), event.after(), marks);
    }

    /** Another operation in the same place, on the same key. */
    public Change with(Operation operation, @Nullable Image before, @Nullable Image after) {
        return with(operation, before, after, event.marks());
    }

    private Change with(Operation operation, @Nullable Image before, @Nullable Image after, Set<Mark> marks) {
        ChangeRecord other = new ChangeRecord(
                operation,
                operation == Operation.TRUNCATE ? null : event.key(),
                before,
                after,
                event.database(),
                event.schema(),
                event.table(),
                event.timestamp(),
                event.sequence(),
                marks,
                event.generation());
        return new Change(origin, other, destination);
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
