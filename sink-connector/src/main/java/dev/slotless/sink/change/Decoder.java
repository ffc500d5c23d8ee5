package dev.slotless.sink.change;

import dev.slotless.jdbc.TableName;
import dev.slotless.record.ChangeRecord;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Reads records and routes them to tables. */
public final class Decoder {
    /** Stands for a row without a schema until its table is known and {@link SchemalessRows} reads it. */
    private static final Struct UNREAD = new Struct(SchemaBuilder.struct().build());

    private record Origin(String topic, String database, String schema, String table) {}

    private record Routed(Origin origin, TableName destination) {}

    private final TableNameFormat format;
    private final String defaultSchema;
    private @Nullable Routed latest;

    /** The default schema takes the tables for which neither the format nor the record names one. */
    public Decoder(TableNameFormat format, String defaultSchema) {
        this.format = format;
        this.defaultSchema = defaultSchema;
    }

    /** Empty for a record that changes nothing: a tombstone, a heartbeat and the like. */
    public Optional<Change> decode(SinkRecord record) {
        if (!ChangeRecord.isChange(record.value())) {
            return Optional.empty();
        }
        try {
            ChangeRecord event = record.value() instanceof Map
                    ? ChangeRecord.of(null, record.value(), (row, exact) -> UNREAD)
                    : ChangeRecord.of(record.key(), record.value());
            String schema = event.schema() == null ? defaultSchema : event.schema();
            String database = event.database() == null ? schema : event.database();
            return Optional.of(new Change(
                    record, event, destination(new Origin(record.topic(), database, schema, event.table()))));
        } catch (DataException e) {
            throw RecordRefused.bad(record, null, String.valueOf(e.getMessage()));
        } catch (ConnectException e) {
            throw new RecordRefused(record, null, String.valueOf(e.getMessage()));
        }
    }

    /** Neighbours mostly share their table, and one name for them all is quick to hash and to compare. */
    private TableName destination(Origin origin) {
        if (latest == null || !latest.origin().equals(origin)) {
            latest = new Routed(
                    origin,
                    format.apply(origin.topic(), origin.database(), origin.schema(), origin.table(), defaultSchema));
        }
        return latest.destination();
    }
}
