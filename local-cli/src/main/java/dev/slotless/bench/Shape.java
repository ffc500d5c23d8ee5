package dev.slotless.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Tables of one layout, and how many rows a transaction changes in them.
 *
 * @param columns the definitions after {@code id integer PRIMARY KEY}
 * @param values their values, as expressions of the row's id {@code i}
 * @param update the assignments of an update
 */
record Shape(List<String> tables, String columns, String values, String update, int transactionRows) {
    private static final List<List<String>> WIDE_COLUMNS = List.of(
            List.of("integer", "i / 7"),
            List.of("bigint", "i * 1000003::bigint"),
            List.of("smallint", "i % 30000"),
            List.of("numeric(12, 2)", "i % 100000 * 1.37"),
            List.of("double precision", "i / 3.0"),
            List.of("boolean", "i % 2 = 0"),
            List.of("varchar(40)", "md5(i || '#')"),
            List.of("date", "date '2020-01-01' + i % 2000"),
            List.of("timestamp", "timestamp '2020-01-01' + i * interval '1.001 s'"),
            List.of("timestamptz", "timestamptz '2020-01-01Z' + i * interval '1.001 s'"),
            List.of("uuid", "md5('#' || i)::uuid"),
            List.of("jsonb", "jsonb_build_object('n', i, 'tag', 'x#')"),
            List.of(
                    "text",
                    "(SELECT string_agg(encode(sha512((i || '#' || n)::bytea), 'hex'), '')"
                            + " FROM generate_series(1, 4) n)"));

    static Shape employees() {
        return employees(List.of("employees"), 1000);
    }

    static Shape oneRowTransactions() {
        return employees(List.of("employees"), 1);
    }

    static Shape manyTables(int count) {
        return employees(
                IntStream.range(0, count).mapToObj(i -> "employees_" + i).toList(), 20);
    }

    private static Shape employees(List<String> tables, int transactionRows) {
        return new Shape(
                tables,
                "name varchar(100) NOT NULL, department varchar(100), salary numeric(10, 2)",
                "'Employee ' || i, 'Department ' || i % 20, 30000 + i % 90001 * 1.01",
                "salary = salary + 1",
                transactionRows);
    }

    static Shape wide() {
        List<String> columns = new ArrayList<>();
        List<String> values = new ArrayList<>();
        for (int i = 0; i < 39; i++) {
            List<String> column = WIDE_COLUMNS.get(i % WIDE_COLUMNS.size());
            columns.add("c" + i + " " + column.get(0));
            values.add(column.get(1).replace("#", "-" + i + "-"));
        }
        return new Shape(List.of("wide"), String.join(", ", columns), String.join(", ", values), "c0 = c0 + 1", 1000);
    }

    /** A counter beside a megabyte of text that does not compress. */
    static Shape largeValue() {
        return new Shape(
                List.of("documents"),
                "views integer, body text",
                "0, (SELECT left(string_agg(encode(sha384((i || '#' || n)::bytea), 'base64'), ''), 1000000)"
                        + " FROM generate_series(1, 16000) n)",
                "views = views + 1",
                1);
    }

    /** Rows that fit a page stay out of TOAST, where the log would spare an update its unchanged values. */
    String create(String table) {
        return "CREATE TABLE %s (id integer PRIMARY KEY, %s) WITH (toast_tuple_target = 8160)"
                .formatted(table, columns);
    }

    /** The bounds are SQL expressions, and both are included. */
    String insert(String table, Object first, Object last) {
        return "INSERT INTO %s SELECT i, %s FROM generate_series(%s, %s) i".formatted(table, values, first, last);
    }
}
