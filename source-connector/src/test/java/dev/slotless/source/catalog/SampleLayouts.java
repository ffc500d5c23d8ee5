package dev.slotless.source.catalog;

import dev.slotless.jdbc.TableName;
import dev.slotless.value.PgType;
import java.util.List;

/** Layouts without a database. */
public final class SampleLayouts {
    private SampleLayouts() {}

    /** Table 1, with the key {@code id} and the column {@code the value}. */
    public static TableLayout of(String keyType, String valueType, boolean required) {
        List<TableLayout.Column> columns = List.of(
                new TableLayout.Column(1, "id", true, keyType, type(keyType), false),
                new TableLayout.Column(2, "the value", required, valueType, type(valueType), false));
        return new TableLayout(1, new TableName("public", "t"), 1, columns, List.of(0));
    }

    private static PgType type(String name) {
        return name.endsWith("[]")
                ? new PgType.Array(type(name.replace("[]", "")), ',')
                : new PgType.Named(name, !name.equals("hstore"), -1);
    }
}
