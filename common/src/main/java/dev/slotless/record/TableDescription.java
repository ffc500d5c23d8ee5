package dev.slotless.record;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * The source table as it was when a change was made. It travels as one parameter of the envelope's schema, so that the
 * schemas of {@code before} and {@code after} stay Debezium's.
 *
 * @param relation the table's OID; column numbers compare only within one relation
 * @param columns one for each field of {@code before} and {@code after}, in their order
 */
public record TableDescription(long relation, List<Column> columns) {
    public static final String PARAMETER = "slotless.table";

    /**
     * One published column.
     *
     * @param number its {@code attnum}, which a rename keeps and no other column ever takes
     * @param name its own name, which name adjustment may have changed in the field
     * @param type its type as {@code format_type} prints it, qualified unless it is built in
     */
    public record Column(int number, String name, String type) {}

    /** The description in an envelope's schema. Debezium's records and records without schemas have none. */
    public static Optional<TableDescription> of(@Nullable Schema envelope) {
        Map<String, String> parameters = envelope == null ? null : envelope.parameters();
        return Optional.ofNullable(parameters == null ? null : parameters.get(PARAMETER))
                .map(TableDescription::parse);
    }

    private static TableDescription parse(String json) {
        try {
            if (Json.read(json) instanceof Map<?, ?> map
                    && map.get("relation") instanceof Long relation
                    && map.get("columns") instanceof List<?> columns) {
                return new TableDescription(
                        relation, columns.stream().map(TableDescription::column).toList());
            }
            throw new IllegalArgumentException("It lacks the relation or the columns");
        } catch (IllegalArgumentException e) {
            throw new DataException("The schema parameter " + PARAMETER + " is damaged: " + e.getMessage(), e);
        }
    }

    private static Column column(@Nullable Object json) {
        if (json instanceof List<?> parts
                && parts.size() >= 3
                && parts.get(0) instanceof Long number
                && number == number.intValue()
                && parts.get(1) instanceof String name
                && parts.get(2) instanceof String type) {
            return new Column(number.intValue(), name, type);
        }
        throw new IllegalArgumentException("A column is not [number, name, type]");
    }

    public String toJson() {
        List<List<Object>> rows = columns.stream()
                .map(column -> List.<Object>of(column.number(), column.name(), column.type()))
                .toList();
        // The same table must give the same text in every JVM, or a schema registry sees a new version.
        return "{\"relation\":" + relation + ",\"columns\":" + Json.write(rows) + "}";
    }
}
