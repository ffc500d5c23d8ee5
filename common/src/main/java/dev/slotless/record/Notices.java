package dev.slotless.record;

import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;

/** Recognises what a source publishes beside its changes. It goes by fields, since a value may have no schema. */
final class Notices {
    private static final Set<String> HEARTBEAT = Set.of(Envelope.TS_MS);
    private static final Set<String> TRANSACTION = Set.of("status", "id", "event_count", "data_collections");
    private static final Set<String> SCHEMA_CHANGE = Set.of(Envelope.SOURCE, "databaseName", "ddl");
    private static final Set<String> MESSAGE = Set.of(Envelope.SOURCE, "message");

    private Notices() {}

    static boolean isNotice(Object value) {
        if (!(value instanceof Struct || value instanceof Map)) {
            return false;
        }
        Object op = EnvelopeReader.field(value, Envelope.OP);
        if (op != null) {
            return op.equals("m") && names(value).containsAll(MESSAGE);
        }
        Set<?> names = names(value);
        return names.equals(HEARTBEAT) || names.containsAll(TRANSACTION) || names.containsAll(SCHEMA_CHANGE);
    }

    static Set<?> names(Object value) {
        return value instanceof Struct struct
                ? struct.schema().fields().stream().map(Field::name).collect(Collectors.toSet())
                : ((Map<?, ?>) value).keySet();
    }
}
