package dev.slotless.source.publish;

import dev.slotless.record.Envelope;
import dev.slotless.record.TableDescription;
import dev.slotless.source.catalog.Layout;
import dev.slotless.source.catalog.Layout.Column;
import dev.slotless.source.catalog.Row;
import dev.slotless.value.ColumnCodec;
import dev.slotless.value.DecimalMode;
import dev.slotless.value.Placeholder;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** The topic and the Connect schemas of one layout. Built once, because converters cache by schema. */
final class TableFormat {
    private static final Placeholder PLACEHOLDER = new Placeholder(Placeholder.DEFAULT);

    private final Layout layout;
    private final Route route;
    private final List<ColumnCodec> codecs;
    private final Schema row;
    private final @Nullable Schema key;
    private final Schema envelope;

    /** With {@code allOptional}, for a row that has a NULL where the catalog promised none. */
    TableFormat(Layout layout, Names names, DecimalMode decimals, boolean allOptional) {
        this.layout = layout;
        route = new Route(names.topic(layout.table()), layout.hasStableKey());
        List<Column> columns = layout.columns();
        codecs = columns.stream()
                .map(column -> ColumnCodec.of(column.type(), allOptional || !column.required(), decimals))
                .toList();

        SchemaBuilder rowFields = SchemaBuilder.struct().optional().name(names.schema(layout.table(), "Value"));
        List<String> fields = names.fields(layout);
        for (int i = 0; i < columns.size(); i++) {
            rowFields.field(fields.get(i), codecs.get(i).schema());
        }
        row = rowFields.build();

        SchemaBuilder keyFields = SchemaBuilder.struct().name(names.schema(layout.table(), "Key"));
        for (int index : layout.key()) {
            Field field = row.fields().get(index);
            keyFields.field(field.name(), field.schema());
        }
        key = layout.key().isEmpty() ? null : keyFields.build();

        TableDescription description = new TableDescription(
                layout.relation(),
                columns.stream()
                        .map(column -> new TableDescription.Column(column.number(), column.name(), column.sqlType()))
                        .toList());
        envelope = SchemaBuilder.struct()
                .name(names.schema(layout.table(), "Envelope"))
                .version(2)
                .parameter(TableDescription.PARAMETER, description.toJson())
                .field(Envelope.BEFORE, row)
                .field(Envelope.AFTER, row)
                .field(Envelope.SOURCE, SourceBlock.SCHEMA)
                .field(Envelope.TRANSACTION, TransactionMetadata.BLOCK)
                .field(Envelope.OP, Schema.STRING_SCHEMA)
                .field(Envelope.TS_MS, Schema.OPTIONAL_INT64_SCHEMA)
                .field(Envelope.TS_US, Schema.OPTIONAL_INT64_SCHEMA)
                .field(Envelope.TS_NS, Schema.OPTIONAL_INT64_SCHEMA)
                .build();
    }

    Route route() {
        return route;
    }

    Schema envelope() {
        return envelope;
    }

    boolean accepts(@Nullable Row texts) {
        for (int i = 0; texts != null && i < codecs.size(); i++) {
            if (texts.get(i) == null
                    && !codecs.get(i).schema().isOptional()
                    && !texts.omitted().contains(i)) {
                return false;
            }
        }
        return true;
    }

    /** For a delete that knows only its key. As in Debezium's, required fields hold their type's zero. */
    @Nullable
    Row padded(@Nullable Row key) {
        if (key == null) {
            return null;
        }
        @Nullable String[] texts = new String[codecs.size()];
        for (int i = 0; i < texts.length; i++) {
            texts[i] = key.get(i) != null || codecs.get(i).schema().isOptional()
                    ? key.get(i)
                    : codecs.get(i).zero();
        }
        return new Row(texts);
    }

    /** Adds to {@code exact} the text of each value that its field cannot hold, under {@code side} and the field. */
    @Nullable
    Struct row(@Nullable Row texts, String side, Map<String, String> exact) {
        if (texts == null) {
            return null;
        }
        Struct struct = new Struct(row);
        for (Field field : row.fields()) {
            String text = texts.get(field.index());
            if (text != null) {
                ColumnCodec.Encoded encoded = codecs.get(field.index()).encode(text);
                struct.put(field, encoded.value());
                if (!encoded.exact()) {
                    exact.put(side + '.' + field.name(), text);
                }
            }
        }
        for (int index : texts.omitted()) {
            struct.put(
                    row.fields().get(index),
                    PLACEHOLDER.valueFor(layout.columns().get(index).type(), codecs.get(index)));
        }
        return struct;
    }

    /** The names of the fields in which {@link #row} puts a placeholder. */
    List<String> omitted(@Nullable Row texts) {
        return texts == null || texts.omitted().isEmpty()
                ? List.of()
                : texts.omitted().stream()
                        .sorted()
                        .map(index -> row.fields().get(index).name())
                        .toList();
    }

    /** Null for a keyless table, and where there is no row. */
    @Nullable
    Struct key(@Nullable Row texts) {
        if (key == null || texts == null) {
            return null;
        }
        Struct struct = new Struct(key);
        for (Field field : key.fields()) {
            int index = layout.key().get(field.index());
            String text = texts.get(index);
            struct.put(
                    field, text == null ? null : codecs.get(index).encode(text).value());
        }
        return struct;
    }
}
