package dev.slotless.it.value;

import static net.jqwik.api.Combinators.combine;

import dev.slotless.it.harness.Stack;
import dev.slotless.jdbc.Sql;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;

/**
 * A PostgreSQL type with a supply of random values.
 *
 * @param name as it is written in DDL
 * @param ddl what creates it, if anything has to
 * @param values SQL expressions
 */
record SampleType(String name, String ddl, Arbitrary<String> values) {
    private static final String PRELUDE =
            """
            CREATE EXTENSION IF NOT EXISTS hstore;
            CREATE EXTENSION citext;
            CREATE EXTENSION ltree;
            CREATE EXTENSION cube;
            CREATE TYPE label AS ENUM (%s);
            CREATE TYPE textrange AS RANGE (subtype = text);
            """.formatted(Literals.ENUM_LABELS.stream().map(Sql::literal).collect(Collectors.joining(", ")));

    /** Every scalar type in each of several shapes, by the shape's name. */
    static final Map<String, List<SampleType>> BY_SHAPE = byShape();

    static List<SampleType> all() {
        return BY_SHAPE.values().stream().flatMap(List::stream).toList();
    }

    /** Creates all the types. */
    static String script() {
        return PRELUDE + all().stream().map(SampleType::ddl).collect(Collectors.joining());
    }

    /** Declares a column of each type. */
    static String columns(List<String> types) {
        return IntStream.range(0, types.size())
                .mapToObj(i -> "c" + i + " " + types.get(i))
                .collect(Collectors.joining(", "));
    }

    Arbitrary<String> valuesOrNull() {
        return Arbitraries.oneOf(values, values, values, values, Arbitraries.just("NULL::" + name));
    }

    @Override
    public String toString() {
        return ddl.isEmpty() ? name : ddl;
    }

    private static Map<String, List<SampleType>> byShape() {
        Map<String, SampleType> scalars = new LinkedHashMap<>();
        Literals.byType()
                .forEach((name, texts) -> scalars.put(
                        name, new SampleType(name, "", texts.map(text -> Sql.literal(text) + "::" + name))));
        List<SampleType> plain = new ArrayList<>(scalars.values());
        // Narrower bounds, because a discrete range adds one to its upper end.
        plain.addAll(scalars.get("smallint").ranges("int4"));
        plain.addAll(scalars.get("integer").ranges("int8"));
        plain.addAll(scalars.get("numeric").ranges("num"));
        plain.addAll(scalars.get("text").ranges("text"));
        plain.addAll(scalars.get("timestamptz").ranges("tstz"));
        plain.addAll(scalars.get("timestamp").ranges("ts"));

        Map<String, List<SampleType>> shapes = new LinkedHashMap<>();
        for (int i = 0; i < plain.size(); i++) {
            SampleType type = plain.get(i);
            SampleType domain = type.domain("domain_" + i);
            SampleType composite = type.composite("composite_" + i);
            SampleType list = domain.array().domain("list_" + i);
            add(shapes, "plain", type);
            add(shapes, "domain", domain);
            add(shapes, "composite", composite);
            // The elements of an array of vectors would be taken for a further dimension.
            add(shapes, "array", (List.of("int2vector", "oidvector").contains(type.name) ? domain : type).array());
            add(shapes, "array_domain", list);
            add(shapes, "nested", (i % 3 == 0 ? composite : list).array());
        }
        return shapes;
    }

    private static void add(Map<String, List<SampleType>> shapes, String shape, SampleType type) {
        shapes.computeIfAbsent(shape, unused -> new ArrayList<>()).add(type);
    }

    private SampleType domain(String domain) {
        return new SampleType(
                domain, "CREATE DOMAIN " + domain + " AS " + name + ";\n", values.map(v -> "(" + v + ")::" + domain));
    }

    private SampleType composite(String composite) {
        return new SampleType(
                composite,
                "CREATE TYPE " + composite + " AS (v " + name + ", note text);\n",
                combine(valuesOrNull(), Literals.texts().map(Sql::literal).injectNull(0.3))
                        .as((v, note) -> "ROW(" + v + ", " + note + ")::" + composite));
    }

    /** The range and the multirange over this type. */
    private List<SampleType> ranges(String prefix) {
        String range = prefix + "range";
        String multirange = prefix + "multirange";
        Arbitrary<String> ranges = combine(values, values, Arbitraries.of("[]", "[)", "(]", "()"))
                .as((a, b, ends) -> "%s(least(%s, %s), greatest(%2$s, %3$s), '%s')".formatted(range, a, b, ends));
        Arbitrary<String> withOpenEnds = Arbitraries.oneOf(
                ranges, values.map(v -> range + "(" + v + ", NULL)"), Arbitraries.just("'empty'::" + range));
        if (Stack.postgresVersion() < 14) {
            return List.of(new SampleType(range, "", withOpenEnds));
        }
        return List.of(
                new SampleType(range, "", withOpenEnds),
                new SampleType(
                        multirange,
                        "",
                        withOpenEnds.list().ofMaxSize(3).map(all -> multirange + "(" + String.join(", ", all) + ")")));
    }

    private SampleType array() {
        String array = name + "[]";
        Arbitrary<String> flat = valuesOrNull().list().ofMaxSize(3).map(all -> "ARRAY" + all + "::" + array);
        Arbitrary<String> shaped = Arbitraries.integers()
                .between(1, 2)
                .list()
                .ofMinSize(1)
                .ofMaxSize(3)
                .flatMap(lengths -> combine(grid(lengths), Arbitraries.of(1, 0, -3))
                        .as((grid, lower) ->
                                "('%s=' || (%s)::text)::%s".formatted(bounds(lengths, lower), grid, array)));
        return new SampleType(array, "", Arbitraries.oneOf(flat, flat, shaped));
    }

    private Arbitrary<String> grid(List<Integer> lengths) {
        return lengths.isEmpty()
                ? valuesOrNull()
                : grid(lengths.subList(1, lengths.size()))
                        .list()
                        .ofSize(lengths.get(0))
                        .map(all -> "ARRAY" + all);
    }

    private static String bounds(List<Integer> lengths, int lower) {
        return lengths.stream()
                .map(length -> "[" + lower + ":" + (lower + length - 1) + "]")
                .collect(Collectors.joining());
    }
}
