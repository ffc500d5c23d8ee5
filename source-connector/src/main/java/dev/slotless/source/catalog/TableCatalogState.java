package dev.slotless.source.catalog;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What {@code slotless.observe} saw of a table. An OID of 0 is none.
 *
 * @param catalogVersion changes when pg_upgrade has rewritten the catalog
 * @param relation the table that has the triggers
 * @param relationWithName the table that now has the captured name
 * @param partitionOfCaptured whether it has become a partition of a captured table
 * @param key the numbers of the columns that make the record key
 * @param files the file of each leaf, or of the table itself, which a rewrite and TRUNCATE replace
 */
record TableCatalogState(
        String catalogVersion,
        long relation,
        long relationWithName,
        boolean partitionOfCaptured,
        String filter,
        List<String> key,
        Map<String, Column> columns,
        Map<Long, Long> files,
        Map<TriggerId, Trigger> triggers) {

    /**
     * One column.
     *
     * @param hasMissingValue whether rows older than the column show a value in it, as after ADD COLUMN with a default
     * @param dependents the OIDs of its default and its indexes
     * @param shape the attributes of the composite types within its type
     * @param labels those of its enum type
     */
    record Column(
            String name,
            long type,
            String xmin,
            boolean excluded,
            boolean hasMissingValue,
            List<String> dependents,
            String shape,
            List<String> labels) {}

    record TriggerId(long table, String name) {}

    record Trigger(String xmin, boolean enabled) {}

    static TableCatalogState parse(String json) {
        JsonObject catalogState = JsonObject.parse(json);
        Map<String, Column> columns = new LinkedHashMap<>();
        for (JsonObject column : catalogState.objects("columns")) {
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
        catalogState.objects("leaves").forEach(leaf -> files.put(leaf.number("id"), leaf.number("file")));
        Map<TriggerId, Trigger> triggers = new LinkedHashMap<>();
        for (JsonObject trigger : catalogState.objects("triggers")) {
            triggers.put(
                    new TriggerId(trigger.number("on"), trigger.text("name")),
                    new Trigger(trigger.text("xmin"), trigger.flag("enabled")));
        }
        return new TableCatalogState(
                catalogState.text("catalog"),
                catalogState.number("relation"),
                catalogState.number("named"),
                catalogState.flag("absorbed"),
                catalogState.text("filter"),
                catalogState.texts("key"),
                columns,
                files,
                triggers);
    }

    boolean hasTruncateTrigger(long leaf) {
        return triggers.keySet().stream()
                .anyMatch(trigger -> trigger.table() == leaf && trigger.name().endsWith("_truncate"));
    }
}
