package dev.slotless.sink.schema;

import java.util.Objects;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** The column type for a field whose record does not name one. Where several types share a schema, it takes them all. */
final class ConnectTypes {
    private static final String LOGICAL_PREFIX =
            "^(io\\.debezium\\.(data|time)|org\\.apache\\.kafka\\.connect\\.data)(?=\\.)";

    private ConnectTypes() {}

    /** As {@code format_type} prints it; null for a schema that has no PostgreSQL form. */
    static @Nullable String of(Schema schema) {
        return switch (Objects.requireNonNullElse(schema.name(), "").replaceFirst(LOGICAL_PREFIX, "")) {
            case ".Decimal" -> {
                String modifier = parameter(schema, "connect.decimal.precision") + "," + parameter(schema, "scale");
                yield modifier.matches("\\d{1,3},\\d{1,3}") ? "numeric(" + modifier + ")" : "numeric";
            }
            case ".VariableScaleDecimal" -> "numeric";
            case ".Bits" -> "bit varying";
            case ".Json" -> "json"; // unlike jsonb, it keeps the text as it is
            case ".Tsvector" -> "tsvector";
            case ".Uuid" -> "uuid";
            case ".Xml" -> "xml";
            case ".geometry.Circle" -> "circle";
            case ".geometry.Line" -> "line";
            case ".geometry.Point" -> "point";
            // Text needs no extension, and casts to the type that the value came from.
            case ".geometry.Geography", ".geometry.Geometry", ".SparseDoubleVector", ".SparseVector" -> "text";
            case ".Date", ".IsoDate", ".StructuredDate" -> "date";
            case ".Interval", ".MicroDuration", ".NanoDuration", ".StructuredDuration" -> "interval";
            case ".Time", ".IsoTime", ".MicroTime", ".NanoTime", ".StructuredTime" -> "time without time zone";
            case ".Timestamp", ".IsoTimestamp", ".MicroTimestamp", ".NanoTimestamp", ".StructuredTimestamp" ->
                "timestamp without time zone";
            case ".ZonedTime", ".StructuredZonedTime" -> "time with time zone";
            case ".ZonedTimestamp", ".StructuredZonedTimestamp" -> "timestamp with time zone";
            default -> plain(schema);
        };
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
