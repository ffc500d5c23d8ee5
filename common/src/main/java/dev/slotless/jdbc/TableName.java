package dev.slotless.jdbc;

/** A table's name, exactly as the catalog spells it. */
public record TableName(String schema, String table) {

    public String quoted() {
        return Sql.identifier(schema) + '.' + Sql.identifier(table);
    }

    /** The form that settings and messages use. */
    @Override
    public String toString() {
        return schema + '.' + table;
    }
}
