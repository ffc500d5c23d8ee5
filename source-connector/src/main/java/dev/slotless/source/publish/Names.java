package dev.slotless.source.publish;

import static java.util.stream.Collectors.joining;

import dev.slotless.config.BadSettingException;
import dev.slotless.jdbc.TableName;
import dev.slotless.record.NameAdjustment;
import dev.slotless.source.catalog.Layout;
import dev.slotless.source.config.Keys;
import dev.slotless.source.config.SourceConfig;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The names of topics, schemas and fields. */
final class Names {
    private final SourceConfig config;
    private final NameAdjustment schemas;
    private final NameAdjustment fields;

    Names(SourceConfig config) {
        this.config = config;
        schemas = config.schemaNames();
        fields = config.fieldNames();
    }

    String topic(TableName table) {
        return config.topic(table);
    }

    String schema(TableName table, String suffix) {
        return Arrays.stream(config.tableTopic(table).split("\\.", -1))
                        .map(part -> schemas.apply(part.isEmpty() ? "_" : part))
                        .collect(joining("."))
                + '.'
                + suffix;
    }

    /** One for each of a layout's columns. */
    List<String> fields(Layout layout) {
        Map<String, String> columnByField = new LinkedHashMap<>();
        for (Layout.Column column : layout.columns()) {
            String other = columnByField.put(fields.apply(column.name()), column.name());
            if (other != null) {
                throw new BadSettingException(
                        Keys.FIELD_NAMES,
                        "Columns '%s' and '%s' of %s would get the same field. Use avro_unicode, which keeps them apart."
                                .formatted(other, column.name(), layout.table()));
            }
        }
        return List.copyOf(columnByField.keySet());
    }
}
