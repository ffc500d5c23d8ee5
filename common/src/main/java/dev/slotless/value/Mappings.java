package dev.slotless.value;

import java.util.HexFormat;
import org.apache.kafka.connect.data.SchemaBuilder;

/** The type table of {@code docs/types.md}. A type that it does not list travels as its text. */
final class Mappings {

    private Mappings() {}

    static Mapping of(PgType type, DecimalMode mode) {
        if (type instanceof PgType.Array array) {
            return ArrayValues.mapping(ColumnCodec.of(array.element(), true, mode), array.delimiter());
        }
        if (type instanceof PgType.Enumeration enumeration) {
            return Mapping.text(
                    Logical.string(Logical.ENUM).parameter("allowed", String.join(",", enumeration.labels())));
        }
        PgType.Named named = (PgType.Named) type;
        return named.builtIn() ? builtIn(named.name(), named.typmod(), mode) : extension(named.name());
    }

    private static Mapping builtIn(String name, int typmod, DecimalMode mode) {
        return switch (name) {
            case "bool" -> Mapping.exact(SchemaBuilder.bool(), "f", Mappings::bool);
            case "int2" -> Mapping.exact(SchemaBuilder.int16(), "0", Short::valueOf);
            case "int4" -> Mapping.exact(SchemaBuilder.int32(), "0", Integer::valueOf);
            case "int8", "oid" -> Mapping.exact(SchemaBuilder.int64(), "0", Long::valueOf);
            case "float4" -> Floats.real();
            case "float8" -> Floats.doublePrecision();
            case "point" -> Floats.point();
            case "numeric" -> Decimals.numeric(typmod, mode);
            case "money" -> Decimals.money(mode);
            case "date" -> Timestamps.date();
            case "timestamp" -> Timestamps.timestamp(typmod);
            case "timestamptz" -> Timestamps.zoned();
            case "time" -> Times.time(typmod);
            case "timetz" -> Times.zoned();
            case "interval" -> Times.interval();
            case "bit", "varbit" -> Bits.mapping(typmod);
            case "bytea" -> Mapping.exact(SchemaBuilder.bytes(), "\\x", Mappings::bytea);
            case "uuid" -> Mapping.text(Logical.string(Logical.UUID));
            case "json", "jsonb" -> Mapping.text(Logical.string(Logical.JSON));
            case "xml" -> Mapping.text(Logical.string(Logical.XML));
            case "tsvector" -> Mapping.text(Logical.string(Logical.TSVECTOR));
            default -> Mapping.text(SchemaBuilder.string());
        };
    }

    private static Mapping extension(String name) {
        return switch (name) {
            case "hstore" -> Hstores.mapping();
            case "ltree" -> Mapping.text(Logical.string(Logical.LTREE));
            default -> Mapping.text(SchemaBuilder.string());
        };
    }

    private static boolean bool(String text) {
        return switch (text) {
            case "t", "true" -> true;
            case "f", "false" -> false;
            default -> throw new IllegalArgumentException("not a boolean");
        };
    }

    private static byte[] bytea(String text) {
        new TextScanner(text).expect("\\x");
        return HexFormat.of().parseHex(text, 2, text.length());
    }
}
