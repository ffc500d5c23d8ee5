package dev.slotless.sink.evolution;

import static dev.slotless.jdbc.Sql.identifier;

import dev.slotless.sink.evolution.Holding.State;
import dev.slotless.sink.table.Placement;
import dev.slotless.sink.table.Table;
import dev.slotless.sink.table.Table.Column;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.connect.data.Field;
import org.jspecify.annotations.Nullable;

/** Finds a column for each field of any layout, however old. It only adds and relaxes, so nothing moves backwards. */
final class Fitting {
    private final Memory memory;
    private final Layout layout;

    Fitting(Memory memory, Layout layout) {
        this.memory = memory;
        this.layout = layout;
    }

    /** Provides for undescribed fields, columns that the table has lost, and those dropped before the sink saw them. */
    void plan(Draft draft) throws SQLException {
        for (Slot slot : layout.slots()) {
            if (!slot.described()) {
                if (!draft.has(slot.name())) {
                    draft.add(slot.name(), layout, slot);
                }
            } else if (memory.main(layout, slot)
                    .filter(held -> Memory.isLive(held) && held.column() == null)
                    .isPresent()) {
                Holding lost = memory.main(layout, slot).orElseThrow();
                Slot newest = new Slot(slot.field(), slot.number(), lost.name(), lost.type());
                memory.replace(lost, lost.in(draft.findOrAdd("_new", layout, newest, name -> true)));
            } else if (memory.of(layout, slot).isEmpty()) {
                memory.add(
                        Holding.of(layout, slot, State.DROPPED, draft.findOrAdd("_old", layout, slot, name -> true)));
            }
        }
    }

    /** Looks at the values, which is worth its cost only after the destination has refused some. */
    void repair(Draft draft) throws SQLException {
        Set<String> filled = new HashSet<>();
        for (Slot slot : layout.slots()) {
            Column column = draft.column(columnOf(slot));
            if (column == null || column.generated() || divert(draft, slot, column)) {
                continue;
            }
            filled.add(column.name());
            draft.types().requireLabels(layout, slot, column);
            if (layout.texts(slot).stream().anyMatch(Objects::isNull)) {
                draft.allowNull(column.name(), "the source has sent a null");
            }
            widen(draft, slot, column);
        }
        for (Column column : draft.table().columns().values()) {
            boolean fromSource = !layout.described() || memory.holds(column.name());
            if (fromSource
                    && !column.hasDefault()
                    && !filled.contains(column.name())
                    && !layout.writes().isEmpty()) {
                draft.allowNull(column.name(), "the record has no value for it");
            }
        }
    }

    /** Gives values of a column's former type a column of their own, if its present type does not take them. */
    private boolean divert(Draft draft, Slot slot, Column column) throws SQLException {
        boolean formerType = memory.of(layout, slot)
                .filter(held -> !held.type().equals(slot.type()))
                .isPresent();
        if (!formerType || layout.key().contains(slot) || draft.conversions().fit(layout.texts(slot), column)) {
            return false;
        }
        draft.script()
                .because(
                        Mode.FULL,
                        "The record is older than the retype of " + identifier(slot.name())
                                + ", and its value does not convert");
        String name = draft.findOrAdd("_old", layout, slot, spare -> {
            Column found = draft.column(spare);
            return found != null && found.type().equals(slot.type());
        });
        memory.add(Holding.of(layout, slot, State.RETYPED, name));
        return true;
    }

    /** Without a description, only a value that overflows shows that the source has widened a column. */
    private void widen(Draft draft, Slot slot, Column column) throws SQLException {
        String type = slot.type();
        if (!slot.described()
                && type != null
                && Conversions.widens(column.type(), type)
                && !draft.conversions().fit(layout.texts(slot), column)) {
            draft.script().because(Mode.FULL, "A value is too long or too large for column " + column.quoted());
            draft.retype(column.name(), type, "");
            draft.script().forOverflow();
        }
    }

    /** Leaves out a column that the source has dropped, and the user too. */
    Placement placement(Table table) {
        List<Field> fields = new ArrayList<>();
        List<Column> columns = new ArrayList<>();
        for (Slot slot : layout.slots()) {
            String name = columnOf(slot);
            if (name == null) {
                continue;
            }
            Column column = table.columns().get(name);
            if (column == null || columns.contains(column)) {
                throw layout.first()
                        .refused("Its field '" + slot.field().name() + "' has no column of its own. Add the column,"
                                + " or rename or drop the field with a transform");
            }
            fields.add(slot.field());
            columns.add(column);
        }
        return new Placement(table, List.copyOf(fields), List.copyOf(columns));
    }

    private @Nullable String columnOf(Slot slot) {
        return slot.described() ? memory.of(layout, slot).map(Holding::column).orElse(null) : slot.name();
    }
}
