package dev.slotless.sink.evolution;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.slotless.jdbc.Sql;
import dev.slotless.sink.table.Table;
import dev.slotless.sink.table.Table.Column;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A table as it will be once a script has run. Each step adds to the script, and keeps the memory in step. */
final class Draft {
    private static final int NAME_BYTES = 63;

    private final Connection connection;
    private final Table table;
    private final Memory memory;
    private final Script script;
    private final Types types;
    private final Map<String, Column> existing;
    private final Set<String> added = new HashSet<>();
    private final Set<Column> relaxed = new HashSet<>();

    Draft(Connection connection, Table table, Memory memory, Script script) {
        this.connection = connection;
        this.table = table;
        this.memory = memory;
        this.script = script;
        types = new Types(connection, script);
        existing = new HashMap<>(table.columns());
    }

    Table table() {
        return table;
    }

    Script script() {
        return script;
    }

    Types types() {
        return types;
    }

    boolean has(String name) {
        return existing.containsKey(name) || added.contains(name);
    }

    /** Whether a column has that name, and holds no source column. */
    boolean hasSpare(String name) {
        return has(name) && !memory.holds(name);
    }

    /** The column that will have this name, as it is now; null for one that the script adds. */
    @Nullable
    Column column(@Nullable String name) {
        return existing.get(name);
    }

    /** Only the key is constrained: older rows and other partitions' records may lack any other column. */
    void create(Layout layout) throws SQLException {
        script.because(Mode.BASIC, "The table does not exist, unless table.name.format should name another");
        types.requireSchema(Sql.identifier(table.name().schema()));
        List<String> parts = new ArrayList<>();
        for (Slot slot : layout.slots()) {
            parts.add(Sql.identifier(slot.name()) + " " + types.require(layout, slot));
            added.add(slot.name());
        }
        List<Slot> key = layout.key();
        if (!key.isEmpty()) {
            boolean nullable =
                    key.stream().anyMatch(slot -> slot.field().schema().isOptional());
            parts.add(key.stream()
                    .map(slot -> Sql.identifier(slot.name()))
                    .collect(joining(", ", nullable ? "UNIQUE (" : "PRIMARY KEY (", ")")));
        }
        script.add("CREATE TABLE " + table.name().quoted() + " (" + String.join(", ", parts) + ")");
    }

    /** Has no default, since the source sends the true values of the rows that are there. */
    void add(String name, Layout layout, Slot slot) throws SQLException {
        script.because(Mode.BASIC, "The table lacks a column for the source's " + Sql.identifier(slot.name()));
        alter("ADD COLUMN " + Sql.identifier(name) + " " + types.require(layout, slot));
        added.add(name);
    }

    /** The first spare column of the name or of its variants, which is added if there is none. */
    String findOrAdd(String suffix, Layout layout, Slot slot, Predicate<String> acceptable) throws SQLException {
        Predicate<String> usable = name -> !memory.holds(name) && (!has(name) || acceptable.test(name));
        String name = usable.test(slot.name()) ? slot.name() : variant(slot.name(), suffix, usable);
        if (!has(name)) {
            add(name, layout, slot);
        }
        return name;
    }

    void rename(String from, String to) {
        alter("RENAME COLUMN " + Sql.identifier(from) + " TO " + Sql.identifier(to));
        Optional.ofNullable(existing.remove(from)).ifPresentOrElse(column -> existing.put(to, column), () -> {
            added.remove(from);
            added.add(to);
        });
        memory.renamed(from, to);
    }

    /** Frees a column's name, and returns its new one. */
    String setAside(String name, String suffix) {
        String aside = variant(name, suffix, candidate -> !has(candidate));
        rename(name, aside);
        return aside;
    }

    void retype(String name, String type, String casts) {
        String quoted = Sql.identifier(name);
        alter("ALTER COLUMN " + quoted + " TYPE " + type + (casts.isEmpty() ? "" : " USING " + quoted + casts));
    }

    void allowNull(String name, String reason) {
        Column column = existing.get(name);
        if (column != null && column.notNull() && relaxed.add(column)) {
            script.because(Mode.FULL, "Column " + Sql.identifier(name) + " is NOT NULL, but " + reason);
            alter("ALTER COLUMN " + Sql.identifier(name) + " DROP NOT NULL");
        }
    }

    Conversions conversions() {
        return new Conversions(connection);
    }

    private void alter(String action) {
        script.add("ALTER TABLE " + table.name().quoted() + " " + action);
    }

    private static String variant(String name, String suffix, Predicate<String> usable) {
        for (int count = 1; ; count++) {
            String end = count == 1 ? suffix : suffix + count;
            String stem = name;
            while ((stem + end).getBytes(UTF_8).length > NAME_BYTES) {
                stem = stem.substring(0, stem.offsetByCodePoints(stem.length(), -1));
            }
            if (usable.test(stem + end)) {
                return stem + end;
            }
        }
    }
}
