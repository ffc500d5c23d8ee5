package dev.slotless.sink.schema;

import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** The column type for a field whose record does not name one. Where several types share a schema, it takes them all. */
final class ConnectTypes {
    private static final Map<String, String> LOGICAL = Map.ofEntries(
            Map.entry("io.debezium.data.Bits", "bit varying"),
            // Unlike jsonb, it keeps the text as it is.
            Map.entry("io.debezium.data.Json", "json"),
            Map.entry("io.debezium.data.SparseDoubleVector", "text"),
            Map.entry("io.debezium.data.SparseVector", "text"),
            Map.entry("io.debezium.data.Tsvector", "tsvector"),
            Map.entry("io.debezium.data.Uuid", "uuid"),
            Map.entry("io.debezium.data.VariableScaleDecimal", "numeric"),
            Map.entry("io.debezium.data.Xml", "xml"),
            Map.entry("io.debezium.data.geometry.Circle", "circle"),
            // Text needs no extension, and casts to the type that the value came from.
            Map.entry("io.debezium.data.geometry.Geography", "text"),
            Map.entry("io.debezium.data.geometry.Geometry", "text"),
            Map.entry("io.debezium.data.geometry.Line", "line"),
            Map.entry("io.debezium.data.geometry.Point", "point"),
            Map.entry("io.debezium.time.Date", "date"),
            Map.entry("io.debezium.time.Interval", "interval"),
            Map.entry("io.debezium.time.IsoDate", "date"),
            Map.entry("io.debezium.time.IsoTime", "time without time zone"),
            Map.entry("io.debezium.time.IsoTimestamp", "timestamp without time zone"),
            Map.entry("io.debezium.time.MicroDuration", "interval"),
            Map.entry("io.debezium.time.MicroTime", "time without time zone"),
            Map.entry("io.debezium.time.MicroTimestamp", "timestamp without time zone"),
            Map.entry("io.debezium.time.NanoDuration", "interval"),
            Map.entry("io.debezium.time.NanoTime", "time without time zone"),
            Map.entry("io.debezium.time.NanoTimestamp", "timestamp without time zone"),
            Map.entry("io.debezium.time.StructuredDate", "date"),
            Map.entry("io.debezium.time.StructuredDuration", "interval"),
            Map.entry("io.debezium.time.StructuredTime", "time without time zone"),
            Map.entry("io.debezium.time.StructuredTimestamp", "timestamp without time zone"),
            Map.entry("io.debezium.time.StructuredZonedTime", "time with time zone"),
            Map.entry("io.debezium.time.StructuredZonedTimestamp", "timestamp with time zone"),
            Map.entry("io.debezium.time.Time", "time without time zone"),
            Map.entry("io.debezium.time.Timestamp", "timestamp without time zone"),
            Map.entry("io.debezium.time.ZonedTime", "time with time zone"),
            Map.entry("io.debezium.time.ZonedTimestamp", "timestamp with time zone"),
            Map.entry("org.apache.kafka.connect.data.Date", "date"),
            Map.entry("org.apache.kafka.connect.data.Time", "time without time zone"),
            Map.entry("org.apache.kafka.connect.data.Timestamp", "timestamp without time zone"));

    private ConnectTypes() {}

    /** As {@code format_type} prints it; null for a schema that has no PostgreSQL form. */
    static @Nullable String of(Schema schema) {
        String name = Objects.requireNonNullElse(schema.name(), "");
        if (name.equals(Decimal.LOGICAL_NAME)) {
            String modifier = parameter(schema, "connect.decimal.precision") + "," + parameter(schema, "scale");
            return modifier.matches("\\d{1,3},\\d{1,3}") ? "numeric(" + modifier + ")" : "numeric";
        }
        return LOGICAL.containsKey(name) ? LOGICAL.get(name) : plain(schema);
    }

    private static @Nullable String plain(Schema schema) {
        return switch (schema.type()) {
            case BOOLEAN -> "boolean";
            case INT8, INT16 -> "smallint";
            case INT32 -> "integer";
            case INT64 -> "bigint";
            case FLOAT32 -> "real";
            case FLOAT64 -> "double precision";
            case STRING -> "text";
            case BYTES -> "bytea";
            case ARRAY -> {
                String element = of(schema.valueSchema());
                yield element == null ? null : element + "[]";
            }
            case MAP -> "json";
            case STRUCT -> null;
        };
    }

    /** Empty if the schema has none of that name. */
    static String parameter(Schema schema, String name) {
        return schema.parameters() == null ? "" : schema.parameters().getOrDefault(name, "");
    }
}
