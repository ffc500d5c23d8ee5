package dev.slotless.source.publish;

import static java.util.stream.Collectors.joining;

import dev.slotless.config.BadSetting;
import dev.slotless.jdbc.TableName;
import dev.slotless.record.NameAdjustment;
import dev.slotless.source.catalog.Layout;
import dev.slotless.source.config.Keys;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.config.SourceConfig.TopicMode;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The names of topics, schemas and fields. */
final class Names {
    private final String prefix;
    private final boolean singleTopic;
    private final NameAdjustment schemas;
    private final NameAdjustment fields;

    Names(SourceConfig config) {
        prefix = config.topicPrefix();
        singleTopic = config.topicMode() == TopicMode.SINGLE;
        schemas = config.schemaNames();
        fields = config.fieldNames();
    }

    /** Tables that end up with one topic name can share it, since each record names its table. */
    String topic(TableName table) {
        return singleTopic ? prefix + ".changes" : tableTopic(table);
    }

    String schema(TableName table, String suffix) {
        return Arrays.stream(tableTopic(table).split("\\.", -1))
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
                throw new BadSetting(
                        Keys.FIELD_NAMES,
                        "Columns '%s' and '%s' of %s would get the same field. Use avro_unicode, which keeps them apart."
                                .formatted(other, column.name(), layout.table()));
            }
        }
        return List.copyOf(columnByField.keySet());
    }

    private String tableTopic(TableName table) {
        return (prefix + '.' + table).replaceAll("[^A-Za-z0-9._-]", "_");
    }
}
