package dev.slotless.sink.evolution;

import dev.slotless.record.ChangeRecord.Sequence;
import dev.slotless.record.Position;
import dev.slotless.record.TableDescription;
import dev.slotless.sink.change.Change;
import dev.slotless.sink.change.Spelling;
import dev.slotless.sink.table.Binder;
import dev.slotless.sink.table.Table;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * The columns that some of a batch's changes were written under.
 *
 * @param relation the source table's OID, or 0 if the records do not tell
 * @param position that of the latest change
 */
record Layout(long relation, List<Slot> slots, Position position, List<Change> changes) {
    private static final Position NOWHERE = new Position(0, 0, 0, 0, 0);

    /** What tells layouts apart, without parsing anything. */
    record Shape(@Nullable String description, Schema row) {
        static Shape of(Change change) {
            Schema envelope = change.origin().valueSchema();
            Map<String, String> parameters = envelope == null ? null : envelope.parameters();
            return new Shape(
                    parameters == null ? null : parameters.get(TableDescription.PARAMETER),
                    Binder.image(change).fields().schema());
        }
    }

    /** The changes have one {@link Shape}. */
    static Layout of(List<Change> changes) {
        Change first = changes.get(0);
        TableDescription description;
        try {
            description = TableDescription.of(first.origin().valueSchema()).orElse(null);
        } catch (DataException e) {
            throw first.refused(e.getMessage() + ". Remove the transform that changes it");
        }
        Position position = changes.stream()
                .map(change -> change.event().sequence())
                .filter(Objects::nonNull)
                .map(Sequence::position)
                .max(Position::compareTo)
                .orElse(NOWHERE);
        return new Layout(
                description == null ? 0 : description.relation(),
                Slot.of(Shape.of(first).row(), description),
                position,
                changes);
    }

    /** Gives another source's fields the names that the table has for them, or is to have. */
    Layout spelledAs(Table table) {
        if (!first().isForeign()) {
            return this;
        }
        List<String> names = slots.stream().map(Slot::name).toList();
        List<Slot> spelled = slots.stream()
                .map(slot -> new Slot(
                        slot.field(),
                        slot.number(),
                        Spelling.choose(first(), slot.name(), table.columns().keySet(), names),
                        slot.type()))
                .toList();
        return new Layout(relation, spelled, position, changes);
    }

    boolean described() {
        return relation != 0;
    }

    /** The record that a refusal names. */
    Change first() {
        return changes.get(0);
    }

    /** In the key's order. */
    List<Slot> key() {
        Struct key = first().event().key();
        return key == null
                ? List.of()
                : key.schema().fields().stream()
                        .flatMap(field -> slots.stream()
                                .filter(slot -> slot.field().name().equals(field.name())))
                        .toList();
    }

    /** The texts that the changes would store. */
    List<@Nullable String> texts(Slot slot) {
        return writes().stream()
                .filter(change ->
                        !Binder.image(change).omitted().contains(slot.field().name()))
                .<@Nullable String>map(change -> Binder.text(change, Binder.image(change), slot.field()))
                .toList();
    }

    List<Change> writes() {
        return changes.stream().filter(change -> change.event().after() != null).toList();
    }
}
