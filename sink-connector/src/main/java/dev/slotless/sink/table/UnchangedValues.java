package dev.slotless.sink.table;

import dev.slotless.jdbc.TableName;
import dev.slotless.record.ChangeRecord.Image;
import dev.slotless.record.Operation;
import dev.slotless.sink.change.Change;
import dev.slotless.sink.change.Partitions;
import dev.slotless.sink.table.KnownRows.RowKey;
import dev.slotless.sink.table.Table.Column;
import dev.slotless.value.ColumnText;
import dev.slotless.value.Placeholder;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Large values that an update left alone and that its record lacks. Slotless's records name them. In Debezium's, {@link
 * #fill} finds them by their placeholder. Either way a row has {@link #KEEP} in their place, and its update leaves those
 * columns out.
 *
 * <p>The create of Debezium's key change needs the row that its delete removes, perhaps a batch earlier. So that delete also
 * copies the row to its new key. This is sound only on a topic of one partition, where the create is sure to come next.
 */
public final class UnchangedValues {
    /** Stands among a row's texts for the stored value. PostgreSQL takes no NUL, so it can never be written. */
    static final String KEEP = "\0unchanged\0";

    private static final Logger LOG = LoggerFactory.getLogger(UnchangedValues.class);
    private static final String SEND_VALUES = "Make the source send every value (in PostgreSQL, with REPLICA IDENTITY"
            + " FULL), send this record to a dead-letter queue, and snapshot the table again";

    private final Placeholder placeholder;
    private final Partitions partitions;
    private final boolean strict;
    private final Set<TableName> warned = new HashSet<>();

    /** With {@code strict}, a change that needs a missing row is refused instead of left out. */
    public UnchangedValues(Placeholder placeholder, Partitions partitions, boolean strict) {
        this.placeholder = placeholder;
        this.partitions = partitions;
        this.strict = strict;
    }

    public static boolean isKept(@Nullable String text) {
        return KEEP.equals(text);
    }

    public static boolean isPartial(List<@Nullable String> row) {
        return row.contains(KEEP);
    }

    /** What two consecutive states of one row come to. */
    public static List<@Nullable String> merge(List<@Nullable String> earlier, List<@Nullable String> later) {
        if (!isPartial(later)) {
            return later;
        }
        List<@Nullable String> merged = new ArrayList<>(later);
        for (int place = 0; place < merged.size(); place++) {
            if (isKept(merged.get(place))) {
                merged.set(place, earlier.get(place));
            }
        }
        return merged;
    }

    /** Keeps the order. A batch without placeholders and key changes costs no query. */
    public List<Placed> fill(Connection connection, List<Placed> changes) throws SQLException {
        return changes.stream().anyMatch(placed -> placed.change().isForeign())
                ? new Batch(connection).fill(changes)
                : changes;
    }

    private final class Batch {
        private final Connection connection;
        private final Map<TableName, KnownRows> tables = new HashMap<>();
        private final Map<String, Boolean> orderedTopics = new HashMap<>();
        private final List<Placed> filled = new ArrayList<>();

        Batch(Connection connection) {
            this.connection = connection;
        }

        List<Placed> fill(List<Placed> changes) throws SQLException {
            for (Placed placed : changes) {
                if (placed.change().isForeign() && placed.change().event().key() != null) {
                    ask(placed);
                }
            }
            for (KnownRows rows : tables.values()) {
                rows.load(connection);
            }
            for (Placed placed : changes) {
                follow(placed);
            }
            return filled;
        }

        private void ask(Placed placed) throws SQLException {
            RowKey other = otherKey(placed);
            List<Column> needed =
                    other != null && isDelete(placed) ? placed.placement().columns() : List.of();
            if (other != null
                    || !unavailable(placed, placed.change().event().after()).isEmpty()) {
                Table table = placed.placement().table();
                KnownRows rows = tables.computeIfAbsent(table.name(), name -> new KnownRows(table));
                rows.want(key(placed), needed);
                if (other != null) {
                    rows.want(other, needed);
                }
            }
        }

        private void follow(Placed placed) throws SQLException {
            Change change = placed.change();
            KnownRows rows = tables.get(change.destination());
            if (change.isTruncate() && rows != null) {
                rows.truncate();
            }
            if (change.isTruncate() || !change.isForeign()) {
                filled.add(placed);
            } else if (change.event().key() == null) {
                filled.add(withoutKey(placed));
            } else if (rows == null || !rows.wants(key(placed))) {
                filled.add(placed);
            } else if (isDelete(placed)) {
                delete(placed, rows);
            } else {
                write(placed, rows);
            }
        }

        private void delete(Placed placed, KnownRows rows) throws SQLException {
            filled.add(placed);
            Map<String, @Nullable String> row = rows.delete(key(placed));
            RowKey next = otherKey(placed);
            // Only a replay finds the new key taken, and then that row is the better one.
            if (row != null && next != null && rows.get(next) == null) {
                for (int i = 0; i < next.columns().size(); i++) {
                    row.put(next.columns().get(i).name(), next.texts().get(i));
                }
                rows.write(next, row);
                filled.add(with(placed, Operation.READ, null, image(placed, row)));
            }
        }

        private void write(Placed placed, KnownRows rows) throws SQLException {
            Change change = placed.change();
            Image after = Binder.image(change);
            Operation operation = change.event().operation();
            boolean moved = otherKey(placed) != null;
            RowKey key = key(placed);
            List<Column> unavailable = unavailable(placed, after);
            if (!unavailable.isEmpty() && rows.get(key) == null) {
                missing(change, unavailable.get(0), operation == Operation.CREATE && !moved);
                return;
            }
            Map<String, @Nullable String> row = texts(placed, after);
            rows.write(key, row);
            unavailable.forEach(column -> row.put(column.name(), KEEP));
            // Like a snapshot's row, the create of a moved row may find it there.
            filled.add(with(placed, moved ? Operation.READ : operation, null, image(placed, row)));
        }

        /** Null unless the change is half of a key change that can be followed. */
        private @Nullable RowKey otherKey(Placed placed) throws SQLException {
            Change change = placed.change();
            List<Object> values = KeyChange.otherKey(change);
            if (values == null) {
                return null;
            }
            String topic = change.origin().originalTopic();
            if (!orderedTopics.containsKey(topic)) {
                orderedTopics.put(topic, partitions.isOnlyOne(connection, change));
            }
            if (!orderedTopics.getOrDefault(topic, false)) {
                return null;
            }
            List<Column> columns = new ArrayList<>();
            List<@Nullable String> texts = new ArrayList<>();
            for (int place : Binder.keyPlaces(change, placed.placement())) {
                Column column = placed.placement().columns().get(place);
                Field field = placed.placement().fields().get(place);
                texts.add(ColumnText.of(field.schema(), values.get(columns.size()), column.inputType()));
                columns.add(column);
            }
            return new RowKey(columns, texts);
        }
    }

    /** A replay brings updates of rows that are deleted by now, so by default these must not stop the task. */
    private void missing(Change change, Column column, boolean lost) {
        String lack = "Its value for column " + column.quoted() + " is the placeholder for an unchanged one, and ";
        if (lost) {
            throw change.bad(lack + "the sink cannot follow its row from the old key. That takes a topic of one"
                    + " partition, and for a key other than integers and plain strings, JsonConverter as the"
                    + " header.converter of both connectors. " + SEND_VALUES);
        }
        if (strict) {
            throw change.bad(lack + "the table has no such row. Insert the row as the source has it");
        }
        if (warned.add(change.destination())) {
            LOG.warn(
                    "Leaving out changes of rows that table {} lacks, since they hold no value for column {}. Unless"
                            + " the source is repeating records, snapshot the table again.",
                    change.destination(),
                    column.quoted());
        }
    }

    /** Such a row is found by all its values. What one of an update's images lacks is the same in the other. */
    private Placed withoutKey(Placed placed) {
        Change change = placed.change();
        Image before = change.event().before();
        Image after = change.event().after();
        List<Column> notBefore = unavailable(placed, before);
        List<Column> notAfter = unavailable(placed, after);
        if (notBefore.isEmpty() && notAfter.isEmpty()) {
            return placed;
        }
        if (before == null || after == null || notBefore.stream().anyMatch(notAfter::contains)) {
            throw change.bad("It has no key, and a placeholder for an unchanged value. " + SEND_VALUES);
        }
        Map<String, @Nullable String> old = texts(placed, before);
        Map<String, @Nullable String> row = texts(placed, after);
        notBefore.forEach(column -> old.put(column.name(), row.get(column.name())));
        notAfter.forEach(column -> row.put(column.name(), old.get(column.name())));
        return with(placed, change.event().operation(), image(placed, old), image(placed, row));
    }

    /** A snapshot reads every value, so there the placeholder's text is data. */
    private List<Column> unavailable(Placed placed, @Nullable Image image) {
        List<Column> columns = new ArrayList<>();
        if (image != null && placed.change().event().operation() != Operation.READ) {
            List<Field> fields = placed.placement().fields();
            for (int place = 0; place < fields.size(); place++) {
                if (placeholder.matches(image.value(fields.get(place)))) {
                    columns.add(placed.placement().columns().get(place));
                }
            }
        }
        return columns;
    }

    private Map<String, @Nullable String> texts(Placed placed, Image image) {
        Map<String, @Nullable String> texts = new HashMap<>();
        List<Column> columns = placed.placement().columns();
        List<Column> unavailable = unavailable(placed, image);
        for (int place = 0; place < columns.size(); place++) {
            if (!unavailable.contains(columns.get(place))) {
                texts.put(columns.get(place).name(), Binder.text(placed.change(), image, placed.placement(), place));
            }
        }
        return texts;
    }

    private static boolean isDelete(Placed placed) {
        return placed.change().event().operation() == Operation.DELETE;
    }

    private static RowKey key(Placed placed) {
        Change change = placed.change();
        List<Integer> places = Binder.keyPlaces(change, placed.placement());
        return new RowKey(
                places.stream().map(placed.placement().columns()::get).toList(),
                places.stream()
                        .<@Nullable String>map(
                                place -> Binder.text(change, Binder.image(change), placed.placement(), place))
                        .toList());
    }

    /** All fields are null, and the texts override them. */
    private static Image image(Placed placed, Map<String, @Nullable String> row) {
        Map<String, String> exact = new HashMap<>();
        Set<String> omitted = new HashSet<>();
        List<Field> fields = placed.placement().fields();
        for (int place = 0; place < fields.size(); place++) {
            String text = row.get(placed.placement().columns().get(place).name());
            if (isKept(text)) {
                omitted.add(fields.get(place).name());
            } else if (text != null) {
                exact.put(fields.get(place).name(), text);
            }
        }
        return new Image(new Struct(Binder.image(placed.change()).fields().schema()), exact, omitted);
    }

    private static Placed with(Placed placed, Operation operation, @Nullable Image before, Image after) {
        return new Placed(placed.change().with(operation, before, after), placed.placement());
    }
}
