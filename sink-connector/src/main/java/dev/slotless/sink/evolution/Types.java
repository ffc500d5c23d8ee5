package dev.slotless.sink.evolution;

import static java.util.stream.Collectors.joining;

import dev.slotless.jdbc.Sql;
import dev.slotless.sink.table.Table.Column;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** Provides the schemas, types and enum labels that columns need, as far as a record tells what they are. */
final class Types {
    private static final String ENUM = "io.debezium.data.Enum";
    private static final String NAME = "(?:[a-z_][a-z0-9_$]*+|(?:\"[^\"]*+\")++)";

    /** What {@code format_type} prints. A type's name comes from a record and cannot be quoted, so nothing else passes. */
    private static final Pattern TYPE = Pattern.compile("(?:(?<schema>" + NAME + ")\\.)?(?<name>" + NAME
            + ")[a-z ]*+(?:\\(-?\\w++(?:,-?\\w++)*+\\))?[a-z ]*+(?<array>\\[])?");

    /** Extensions that are named as their type, and that a database's owner may create. */
    private static final Set<String> EXTENSIONS = Set.of("citext", "cube", "hstore", "ltree", "seg");

    /** The base types that a field's schema gives away. A string could also be a composite or a range. */
    private static final Pattern CERTAIN_BASE = Pattern.compile(
            "(smallint|integer|bigint|real|numeric\\(.*|bytea|uuid|xml|date|time.*|interval|point|tsvector)(\\[])?");

    private static final String LABELS = """
            SELECT enumtypid::regtype::text, enumlabel FROM pg_enum, pg_type t
            WHERE t.oid = ?::regtype AND enumtypid IN (t.oid, t.typelem) ORDER BY enumsortorder
            """;

    private record Label(String type, String text) {}

    private final Connection connection;
    private final Script script;

    Types(Connection connection, Script script) {
        this.connection = connection;
        this.script = script;
    }

    void requireSchema(String quoted) throws SQLException {
        if (!Sql.test(connection, "SELECT to_regnamespace(?) IS NOT NULL", quoted)) {
            script.require("CREATE SCHEMA " + quoted);
        }
    }

    boolean exists(String type) throws SQLException {
        return Sql.test(connection, "SELECT to_regtype(?) IS NOT NULL", type);
    }

    /** The slot's type, which is safe to put into a statement and exists once the script has run. */
    String require(Layout layout, Slot slot) throws SQLException {
        String type = slot.type();
        Matcher parts = TYPE.matcher(type == null ? "" : type);
        if (type == null || !parts.matches()) {
            throw layout.first()
                    .refused("Its field '" + slot.field().name() + "' names no PostgreSQL type. Add the column"
                            + " yourself, or convert or drop the field with a transform");
        }
        if (!exists(type)) {
            String creation = creation(parts, slot.field().schema());
            if (creation == null) {
                throw layout.first()
                        .refused("Column " + Sql.identifier(slot.name()) + " has the type " + type + ", which the"
                                + " destination lacks and the record does not define. Create the type or its extension"
                                + " as in the source (pg_dump --schema-only prints the statement), or create the"
                                + " column as text");
            }
            script.because(Mode.BASIC, "The destination lacks the type " + type);
            requireSchema(parts.group("schema"));
            script.require(creation);
        }
        return type;
    }

    private static @Nullable String creation(Matcher type, Schema field) {
        if (type.group("schema") == null) {
            return null;
        }
        if (EXTENSIONS.contains(type.group("name"))) {
            return "CREATE EXTENSION " + type.group("name") + " SCHEMA " + type.group("schema");
        }
        String name = type.group("schema") + "." + type.group("name");
        Schema schema = type.group("array") == null ? field : element(field);
        if (ENUM.equals(schema.name())) {
            return "CREATE TYPE " + name + " AS ENUM ("
                    + allowed(schema).stream().distinct().map(Sql::literal).collect(joining(", ")) + ")";
        }
        String base = ConnectTypes.of(schema);
        return base != null && CERTAIN_BASE.matcher(base).matches() ? "CREATE DOMAIN " + name + " AS " + base : null;
    }

    /** Adds the labels that the changes use, each at its place in the source's order. */
    void requireLabels(Layout layout, Slot slot, Column column) throws SQLException {
        Schema schema = element(slot.field().schema());
        List<Label> stored = ENUM.equals(schema.name())
                ? Sql.list(connection, LABELS, row -> new Label(row.getString(1), row.getString(2)), column.inputType())
                : List.of();
        if (stored.isEmpty()) {
            return;
        }
        String type = stored.get(0).type();
        List<String> present = new ArrayList<>(stored.stream().map(Label::text).toList());
        List<String> order = allowed(schema);
        for (String label : used(layout, slot)) {
            if (!present.contains(label)) {
                String place = order.subList(order.indexOf(label) + 1, order.size()).stream()
                        .filter(later -> order.contains(label) && present.contains(later))
                        .findFirst()
                        .map(later -> " BEFORE " + Sql.literal(later))
                        .orElse("");
                script.because(Mode.BASIC, "The type " + type + " lacks a label");
                script.require("ALTER TYPE " + type + " ADD VALUE IF NOT EXISTS " + Sql.literal(label) + place);
                present.add(label);
            }
        }
    }

    private List<String> used(Layout layout, Slot slot) throws SQLException {
        boolean array = slot.field().schema().type() == Schema.Type.ARRAY;
        return Sql.list(
                connection,
                "SELECT DISTINCT label FROM unnest(?::text[]) AS v, unnest(" + (array ? "v::text[]" : "ARRAY[v]")
                        + ") AS label WHERE label IS NOT NULL ORDER BY 1",
                row -> row.getString(1),
                (Object) layout.texts(slot).toArray(String[]::new));
    }

    private static Schema element(Schema schema) {
        return schema.type() == Schema.Type.ARRAY ? schema.valueSchema() : schema;
    }

    private static List<String> allowed(Schema enumeration) {
        return Arrays.asList(ConnectTypes.parameter(enumeration, "allowed").split(",", -1));
    }
}
