package dev.slotless.it.value;

import dev.slotless.jdbc.Sql;
import dev.slotless.value.ColumnCodec;
import dev.slotless.value.ColumnCodec.Encoded;
import dev.slotless.value.DecimalMode;
import dev.slotless.value.PgText;
import dev.slotless.value.PgType;
import dev.slotless.value.PlainJson;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.DecimalFormat;
import org.apache.kafka.connect.json.JsonConverter;

/** Takes one value from PostgreSQL through the codec and the stock converter back into PostgreSQL. */
final class RoundTrip {

    /** The value's {@code ::text} on both sides. */
    record Result(String sent, String arrived) {}

    private final Connection connection;
    private final Map<String, Column> columns = new HashMap<>();
    private final String dateStyle = Literals.dayFirst("German");

    private record Column(String name, PgType type) {}

    /** Creates one table with a column of each type, since a table for each value would take most of the time. */
    RoundTrip(Connection connection, List<SampleType> types) throws SQLException {
        this.connection = connection;
        List<String> names = types.stream().map(SampleType::name).distinct().toList();
        Sql.script(connection, "CREATE TABLE sample (" + SampleType.columns(names) + ")");
        List<Column> created = Sql.list(
                connection,
                "SELECT * FROM pg_attribute WHERE attrelid = 'sample'::regclass AND attnum > 0 ORDER BY attnum",
                row -> new Column(row.getString("attname"), resolve(row.getLong("atttypid"), row.getInt("atttypmod"))));
        for (int i = 0; i < names.size(); i++) {
            columns.put(names.get(i), created.get(i));
        }
        connection.setAutoCommit(false);
    }

    Result send(String type, String expression, boolean optional, DecimalMode mode, DecimalFormat format)
            throws SQLException {
        return send(type, expression, optional, mode, (column, data) -> {
            SchemaAndValue received = convert(data, format, true);
            return PgText.of(received.schema(), received.value());
        });
    }

    /** Reads the value by its column's type, with the settings that say that it is the source's. */
    Result sendWithoutSchema(String type, String expression, DecimalMode mode, DecimalFormat format)
            throws SQLException {
        PlainJson reader = new PlainJson(
                PlainJson.TimeUnit.COLUMN,
                mode == DecimalMode.STRING ? PlainJson.DecimalFormat.DIGITS : PlainJson.DecimalFormat.BASE64);
        return send(
                type,
                expression,
                true,
                mode,
                (column, data) ->
                        reader.text(column, convert(data, format, false).value()));
    }

    private Result send(
            String type,
            String expression,
            boolean optional,
            DecimalMode mode,
            BiFunction<PgType, SchemaAndValue, String> transport)
            throws SQLException {
        Column column = columns.get(type);
        try {
            Sql.script(connection, Sql.PIN_TEXT_FORMS);
            Sql.script(connection, "INSERT INTO sample (" + column.name() + ") VALUES (" + expression + ")");
            String sent = select(column.name() + "::text");
            String logged =
                    select("CASE WHEN num_nulls(%1$s) = 0 THEN format('%%s', %1$s) END".formatted(column.name()));

            ColumnCodec codec = ColumnCodec.of(column.type(), optional, mode);
            Encoded encoded = codec.encode(logged);
            SchemaAndValue data = new SchemaAndValue(codec.schema(), encoded.value());
            update(column, encoded.exact() ? transport.apply(column.type(), data) : logged);

            return new Result(sent, select(column.name() + "::text"));
        } finally {
            connection.rollback();
        }
    }

    private void update(Column column, String input) throws SQLException {
        String update = "UPDATE sample SET " + column.name() + " = " + Sql.literal(input);
        Sql.script(connection, """
                DO $write$ BEGIN
                    SET LOCAL DateStyle = '%s';
                    SET LOCAL IntervalStyle = sql_standard;
                    SET LOCAL TimeZone = 'Pacific/Chatham';
                    EXECUTE %s;
                    SET LOCAL DateStyle = ISO;
                END $write$;
                %s""".formatted(dateStyle, Sql.literal(update), Sql.PIN_TEXT_FORMS));
    }

    private static SchemaAndValue convert(SchemaAndValue data, DecimalFormat format, boolean schemas) {
        try (JsonConverter converter = new JsonConverter()) {
            converter.configure(Map.of("decimal.format", format.name(), "schemas.enable", schemas), false);
            return converter.toConnectData("topic", converter.fromConnectData("topic", data.schema(), data.value()));
        }
    }

    private String select(String expression) throws SQLException {
        return Sql.first(connection, "SELECT " + expression + " FROM sample", row -> row.getString(1))
                .orElseThrow();
    }

    private PgType resolve(long oid, int typmod) throws SQLException {
        String sql = """
                SELECT t.*, t.typnamespace = 'pg_catalog'::regnamespace AS built_in,
                       t.typoutput = 'array_out'::regproc AS is_array
                FROM pg_type t WHERE oid = ?::oid""";
        Sql.RowReader<PgType> reader = type -> switch (type.getString("typtype")) {
            case "d" -> resolve(type.getLong("typbasetype"), type.getInt("typtypmod"));
            case "e" -> new PgType.Enumeration(Literals.ENUM_LABELS);
            default ->
                type.getBoolean("is_array")
                        ? new PgType.Array(
                                resolve(type.getLong("typelem"), typmod),
                                type.getString("typdelim").charAt(0))
                        : new PgType.Named(type.getString("typname"), type.getBoolean("built_in"), typmod);
        };
        return Sql.first(connection, sql, reader, oid).orElseThrow();
    }
}
