package dev.slotless.sink.table;

import dev.slotless.jdbc.TableName;
import dev.slotless.record.ChangeRecord;
import dev.slotless.record.ChangeRecord.Image;
import dev.slotless.record.Envelope;
import dev.slotless.record.Mark;
import dev.slotless.record.Operation;
import dev.slotless.sink.change.Change;
import dev.slotless.value.ColumnText;
import dev.slotless.value.PgText;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Turns a change's values into text, in the order of the columns that they go to. */
public final class Binder {
    private record Shape(Placement placement, @Nullable Schema key) {}

    private record Bound(Shape shape, Binding binding) {}

    private final Map<TableName, Bound> latest = new HashMap<>();
    private final Hazards hazards;

    /** With {@code ordered}, changes are written in the source's order, and constraints are no hazard. */
    public Binder(boolean ordered) {
        hazards = new Hazards(ordered);
    }

    /** Consecutive changes of one table and shape get the same {@link Binding}. */
    public Row bind(Change change, Placement placement) {
        ChangeRecord event = change.event();
        Operation operation = event.operation();
        Image image = image(change);
        Schema keySchema = event.key() == null ? null : event.key().schema();
        Binding binding = binding(change, new Shape(placement, keySchema));
        if (operation == Operation.DELETE) {
            return new Row(binding, operation, texts(change, image, placement, binding.key()), List.of());
        }
        if (!image.omitted().isEmpty()) {
            return partial(change, binding, texts(change, image, placement, List.of()));
        }
        boolean needsOldRow = operation == Operation.UPDATE && binding.key().isEmpty();
        return new Row(
                binding,
                operation,
                needsOldRow ? texts(change, oldRow(change, image), placement, List.of()) : List.of(),
                texts(change, image, placement, List.of()));
    }

    private static Row partial(Change change, Binding binding, List<@Nullable String> texts) {
        if (binding.key().isEmpty() || UnchangedValues.isPartial(binding.keyOf(texts))) {
            throw change.bad("It omits an unchanged value, and has no key to find the stored one by. Remove the"
                    + " transform that changes its key");
        }
        boolean owed = change.event().marks().contains(Mark.ROW_OWED);
        return new Row(binding, owed ? Operation.READ : change.event().operation(), List.of(), texts);
    }

    /** The row that a change is about: the old one of a delete, and otherwise the new one. */
    public static Image image(Change change) {
        return change.event().operation() == Operation.DELETE
                ? before(change)
                : present(change, change.event().after(), Envelope.AFTER);
    }

    private static Image oldRow(Change change, Image after) {
        Image before = before(change);
        if (!before.fields().schema().fields().equals(after.fields().schema().fields())) {
            throw change.refused("Its old and new row have different fields. Remove the transform that changes one");
        }
        return before;
    }

    private static Image before(Change change) {
        return present(change, change.event().before(), Envelope.BEFORE);
    }

    private static Image present(Change change, @Nullable Image image, String name) {
        if (image == null) {
            throw change.bad("Its '" + name + "' is null. Send whole change envelopes, with their rows. In PostgreSQL's"
                    + " log, a table without a key has old rows only with REPLICA IDENTITY FULL");
        }
        return image;
    }

    private Binding binding(Change change, Shape shape) {
        Bound bound = latest.get(change.destination());
        if (bound == null || !bound.shape().equals(shape)) {
            Placement placement = shape.placement();
            bound = new Bound(shape, new Binding(placement.table(), placement.columns(), keyPlaces(change, placement)));
            latest.put(change.destination(), bound);
            hazards.warnOf(bound.binding());
        }
        return bound.binding();
    }

    /** The key's values are taken from the row, because only there do they have their exact text. */
    static List<Integer> keyPlaces(Change change, Placement placement) {
        Struct key = change.event().key();
        List<String> names = placement.fields().stream().map(Field::name).toList();
        List<Integer> places = new ArrayList<>();
        for (Field keyField : key == null ? List.<Field>of() : key.schema().fields()) {
            int place = names.indexOf(keyField.name());
            if (place < 0) {
                throw change.refused("Its key has the field '" + keyField.name()
                        + "', which its row lacks. Remove the transform that adds or drops it");
            }
            places.add(place);
        }
        return List.copyOf(places);
    }

    /** The texts at the given places and null elsewhere, or all of them if no place is given. */
    private static List<@Nullable String> texts(Change change, Image image, Placement placement, List<Integer> places) {
        @Nullable String[] texts = new String[placement.fields().size()];
        for (int place = 0; place < texts.length; place++) {
            if (places.isEmpty() || places.contains(place)) {
                texts[place] = text(change, image, placement, place);
            }
        }
        return Arrays.asList(texts);
    }

    static @Nullable String text(Change change, Image image, Placement placement, int place) {
        String type = change.isForeign() ? placement.columns().get(place).inputType() : null;
        Field field = placement.fields().get(place);
        return text(change, image, field, image.value(field), type);
    }

    public static @Nullable String text(Change change, Image image, Field field) {
        return text(change, image, field, image.value(field.name()), null);
    }

    /** Slotless's own values mean the same in any column, and need no type. */
    private static @Nullable String text(
            Change change, Image image, Field field, @Nullable Object value, @Nullable String type) {
        if (image.omitted().contains(field.name())) {
            return UnchangedValues.KEEP;
        }
        String exact = image.exact().get(field.name());
        if (exact != null || value == null) {
            return exact;
        }
        try {
            return type == null ? PgText.of(field.schema(), value) : ColumnText.of(field.schema(), value, type);
        } catch (DataException e) {
            throw change.bad("Its field '" + field.name() + "' cannot be read: " + e.getMessage()
                    + ". Convert or drop the field with a transform");
        }
    }
}
