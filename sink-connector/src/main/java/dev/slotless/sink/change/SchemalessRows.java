package dev.slotless.sink.change;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import dev.slotless.record.ChangeRecord;
import dev.slotless.value.PgType;
import dev.slotless.value.PlainJson;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.SinkRecord;

/** Reads the rows of changes that came without schemas, by the types of their destination's columns. */
public final class SchemalessRows {
    private static final String TYPES = Sql.resource(SchemalessRows.class, "column-types.sql");
    private static final String NO_EVOLUTION = "Records without schemas name no types, so the sink cannot create ";

    private record Column(String name, PgType type) {}

    /** A schema for rows with certain fields, and the type of each field's column. */
    private record Shape(Schema schema, List<PgType> types) {}

    private final PlainJson values;

    public SchemalessRows(PlainJson values) {
        this.values = values;
    }

    /** The same changes, each with its rows. Those that came with schemas are left as they are, and cost no query. */
    public List<Change> fill(Connection connection, List<Change> changes) throws SQLException {
        Map<TableName, Reader> readers = new HashMap<>();
        List<Change> filled = new ArrayList<>(changes.size());
        for (Change change : changes) {
            SinkRecord origin = change.origin();
            if (!(origin.value() instanceof Map)) {
                filled.add(change);
                continue;
            }
            Reader reader = readers.get(change.destination());
            if (reader == null) {
                reader = new Reader(change, columns(connection, change));
                readers.put(change.destination(), reader);
            }
            try {
                filled.add(new Change(
                        origin, ChangeRecord.of(origin.key(), origin.value(), reader), change.destination()));
            } catch (DataException e) {
                throw change.refused(String.valueOf(e.getMessage()));
            }
        }
        return filled;
    }

    private static List<Column> columns(Connection connection, Change change) throws SQLException {
        TableName table = change.destination();
        List<Column> columns = Sql.list(connection, TYPES, SchemalessRows::column, table.schema(), table.table());
        if (columns.isEmpty()) {
            throw change.refused("The table does not exist, or has no columns. " + NO_EVOLUTION
                    + "it. Create it with the source's types, or name another in table.name.format");
        }
        return columns;
    }

    private static Column column(ResultSet row) throws SQLException {
        PgType type = new PgType.Named(row.getString("typname"), row.getBoolean("built_in"), row.getInt("typmod"));
        for (int arrays = row.getInt("arrays"); arrays > 0; arrays--) {
            type = new PgType.Array(type, ',');
        }
        return new Column(row.getString("attname"), type);
    }

    /** Makes rows of one table into structs of PostgreSQL's input text. */
    private final class Reader implements ChangeRecord.RowReader {
        private final Change first;
        private final List<Column> columns;
        private final Map<Set<?>, Shape> shapes = new HashMap<>();

        Reader(Change first, List<Column> columns) {
            this.first = first;
            this.columns = columns;
        }

        @Override
        public Struct read(Map<?, ?> row, Set<String> exact) {
            Shape shape = shapes.computeIfAbsent(row.keySet(), this::shape);
            Struct struct = new Struct(shape.schema());
            for (Field field : struct.schema().fields()) {
                Object json = row.get(field.name());
                PgType type = shape.types().get(field.index());
                if (json != null && !exact.contains(field.name())) {
                    struct.put(field, text(field.name(), type, json));
                }
            }
            return struct;
        }

        private Shape shape(Set<?> names) {
            List<String> fields = names.stream().map(String::valueOf).toList();
            List<String> present = columns.stream().map(Column::name).toList();
            Map<String, String> unplaced = new TreeMap<>();
            for (String field : fields) {
                unplaced.put(first.isForeign() ? Spelling.choose(first, field, present, fields) : field, field);
            }
            SchemaBuilder schema = SchemaBuilder.struct();
            List<PgType> types = new ArrayList<>();
            for (Column column : columns) {
                String field = unplaced.remove(column.name());
                if (field != null) {
                    schema.field(field, Schema.OPTIONAL_STRING_SCHEMA);
                    types.add(column.type());
                }
            }
            if (!unplaced.isEmpty()) {
                throw new DataException("The table lacks the columns " + unplaced.keySet() + ". " + NO_EVOLUTION
                        + "them. Add them with the source's types");
            }
            return new Shape(schema.build(), types);
        }

        private String text(String column, PgType type, Object json) {
            try {
                return values.text(type, json);
            } catch (DataException e) {
                throw new DataException("Column '" + column + "' cannot be read without a schema. " + e.getMessage());
            }
        }
    }
}
