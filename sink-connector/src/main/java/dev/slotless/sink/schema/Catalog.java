package dev.slotless.sink.schema;

import dev.slotless.jdbc.TableName;
import dev.slotless.sink.schema.Table.Column;
import dev.slotless.sink.schema.TableMapping.Route;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the schema logic asks of the destination. Every method works inside the caller's transaction. */
public interface Catalog {
    /** An enum type and its labels, in order. */
    record EnumType(String name, List<String> labels) {}

    /** The tables whose names differ from these in case at most. A schema without such a table comes with the name "". */
    List<TableName> tablesNamedLike(Collection<TableName> names);

    /** These tables, which nobody else can alter until the transaction ends. */
    Map<TableName, Table> tables(Collection<TableName> names);

    /** A table that this transaction has just altered. */
    Table reload(TableName name);

    /** Keeps other tasks from creating or altering these tables. */
    void lockNames(Collection<TableName> names);

    /** Keeps other tasks from creating schemas, types and labels. */
    void lockTypes();

    /** Keeps a table's values as they are until the transaction ends. */
    void lockRows(TableName name);

    boolean hasSchema(String quoted);

    boolean hasType(String type);

    /** Empty unless the column is of an enum type, or an array of one. */
    Optional<EnumType> enumOf(Column column);

    /** The distinct values among some texts, or among their elements if they are arrays. */
    List<String> labelsIn(List<@Nullable String> texts, boolean arrays);

    /** A cast that takes each stored value of a column to a type from which it could come back unchanged. */
    Optional<Ddl.Cast> losslessCast(Table table, Column column, String type);

    /** Whether a column stores all of these without an error, and without cutting or rounding one. */
    boolean fits(List<@Nullable String> texts, Column column);

    /** The text that {@link #run} would send. */
    String sql(Ddl statement);

    /** Returns the destination's answer if it refuses. A schema, type or extension that exists already is no refusal. */
    Optional<String> run(Ddl statement);

    Optional<TableMapping> mapping(Route route, Table table);

    /** Without {@code replace}, a mapping that is there stays. */
    void saveMapping(Route route, Table table, TableMapping mapping, boolean replace);
}
