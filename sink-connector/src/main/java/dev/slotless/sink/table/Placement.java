package dev.slotless.sink.table;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.slotless.sink.table.Table.Column;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;

/**
 * Where a row's fields go.
 *
 * @param columns one for each of the fields
 */
public record Placement(Table table, List<Field> fields, List<Column> columns) {

    /** The same columns, as a later description of the table has them. */
    public Placement in(Table later) {
        if (later.equals(table)) {
            return this;
        }
        Map<Integer, Column> byNumber = later.columns().values().stream().collect(toMap(Column::number, c -> c));
        return new Placement(
                later,
                fields,
                columns.stream()
                        .map(column -> requireNonNull(byNumber.get(column.number())))
                        .toList());
    }
}
