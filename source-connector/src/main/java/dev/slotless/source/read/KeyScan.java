package dev.slotless.source.read;

import static java.util.stream.Collectors.joining;

import dev.slotless.jdbc.Sql;
import dev.slotless.source.catalog.Layout.Column;
import dev.slotless.source.catalog.SnapshotQueue.Request;
import java.util.List;
import java.util.function.Function;

/** How to read the keys that a request lists. Both statements give every column of the layout. */
record KeyScan(Scan scan, Request request) {

    /** The rows that have one of the keys. */
    String present() {
        return "SELECT %s %s AND EXISTS (SELECT %s AND %s)"
                .formatted(
                        each(scan.layout().columns(), KeyScan::own, ", "),
                        scan.from(),
                        wanted(),
                        each(key(), this::equal, " AND "));
    }

    /** The keys that no row has in just that spelling, with null in the other columns. */
    String absent() {
        List<Column> key = key();
        return "SELECT %s %s AND NOT EXISTS (SELECT %s AND %s AND ROW(%s)::text = ROW(%s)::text)"
                .formatted(
                        each(scan.layout().columns(), column -> key.contains(column) ? sought(column) : "NULL", ", "),
                        wanted(),
                        scan.from(),
                        each(key, this::equal, " AND "),
                        each(key, KeyScan::own, ", "),
                        each(key, KeyScan::sought, ", "));
    }

    /** It is empty if the table has got another key since the request. */
    private String wanted() {
        return """
                FROM (SELECT %s FROM slotless.cdc_snapshots, jsonb_array_elements(keys) AS k
                      WHERE reader_id = %s AND request_id = %s) AS slotless_key WHERE num_nulls(%s) = 0""".formatted(
                        each(
                                key(),
                                column -> "(k ->> %s)::%s AS slotless_%s"
                                        .formatted(Sql.literal(column.name()), column.sqlType(), column.number()),
                                ", "),
                        request.readerId(),
                        request.id(),
                        each(key(), KeyScan::sought, ", "));
    }

    private String equal(Column column) {
        int place = scan.order().indexOf(column.name());
        String schema = place < 0 ? "pg_catalog" : scan.operatorSchemas().get(place);
        return own(column) + " OPERATOR(" + Sql.identifier(schema) + ".=) " + sought(column);
    }

    private List<Column> key() {
        return scan.layout().key().stream().map(scan.layout().columns()::get).toList();
    }

    private static String own(Column column) {
        return "slotless_row." + Sql.identifier(column.name());
    }

    private static String sought(Column column) {
        return "slotless_key.slotless_" + column.number();
    }

    private static String each(List<Column> columns, Function<Column, String> text, String between) {
        return columns.stream().map(text).collect(joining(between));
    }
}
