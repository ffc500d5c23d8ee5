package dev.slotless.source.catalog;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What {@code slotless.observe} saw of a table. An OID of 0 is none.
 *
 * @param catalog changes when pg_upgrade has rewritten the catalog
 * @param relation the table that has the triggers
 * @param named the table that has the name
 * @param absorbed whether it has become a partition of a captured table
 * @param key the numbers of the columns that make the record key
 * @param files the file of each leaf, or of the table itself, which a rewrite and TRUNCATE replace
 */
record Facts(
        String catalog,
        long relation,
        long named,
        boolean absorbed,
        String filter,
        List<String> key,
        Map<String, Column> columns,
        Map<Long, Long> files,
        Map<TriggerId, Trigger> triggers) {

    /** {@code filled} says that rows older than the column show its default. */
    record Column(
            String name,
            long type,
            String xmin,
            boolean hidden,
            boolean filled,
            List<String> dependants,
            String shape,
            List<String> labels) {}

    record TriggerId(long table, String name) {}

    record Trigger(String xmin, boolean enabled) {}

    static Facts parse(String json) {
        JsonObject facts = JsonObject.parse(json);
        Map<String, Column> columns = new LinkedHashMap<>();
        for (JsonObject column : facts.objects("columns")) {
            JsonObject values = column.object("values");
            columns.put(
                    column.text("number"),
                    new Column(
                            column.text("name"),
                            column.number("type"),
                            column.text("xmin"),
                            column.flag("hidden"),
                            column.flag("filled"),
                            column.texts("dependants"),
                            column.text("shape"),
                            (values.has("element") ? values.object("element") : values).texts("labels")));
        }
        Map<Long, Long> files = new LinkedHashMap<>();
        facts.objects("leaves").forEach(leaf -> files.put(leaf.number("id"), leaf.number("file")));
        Map<TriggerId, Trigger> triggers = new LinkedHashMap<>();
        for (JsonObject trigger : facts.objects("triggers")) {
            triggers.put(
                    new TriggerId(trigger.number("on"), trigger.text("name")),
                    new Trigger(trigger.text("xmin"), trigger.flag("enabled")));
        }
        return new Facts(
                facts.text("catalog"),
                facts.number("relation"),
                facts.number("named"),
                facts.flag("absorbed"),
                facts.text("filter"),
                facts.texts("key"),
                columns,
                files,
                triggers);
    }

    boolean logsTruncateOf(long leaf) {
        return triggers.keySet().stream()
                .anyMatch(trigger -> trigger.table() == leaf && trigger.name().endsWith("_truncate"));
    }
}
