package dev.slotless.sink.write;

import dev.slotless.sink.table.Binding;
import dev.slotless.sink.table.Table.Column;
import dev.slotless.sink.table.UnchangedValues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Rows as the relation {@code u} of a statement whose table is {@code t}. Each column travels as one text array, so a
 * statement's text and number of parameters do not depend on the number of rows.
 *
 * @param places the binding's columns that are sent
 */
public record Rows(Binding binding, List<Integer> places, List<List<@Nullable String>> texts) {

    public static Rows whole(Binding binding, List<List<@Nullable String>> texts) {
        return new Rows(binding, binding.places(column -> true), texts);
    }

    /** Rows that may lack values, grouped by the columns that they have. */
    static List<Rows> byColumns(Binding binding, List<List<@Nullable String>> texts) {
        Rows all = whole(binding, texts);
        if (texts.stream().noneMatch(UnchangedValues::isPartial)) {
            return List.of(all);
        }
        Map<List<Integer>, Rows> groups = new LinkedHashMap<>();
        for (List<@Nullable String> row : texts) {
            List<Integer> places = all.places.stream()
                    .filter(place -> !UnchangedValues.isKept(row.get(place)))
                    .toList();
            groups.computeIfAbsent(places, same -> new Rows(binding, places, new ArrayList<>()))
                    .texts
                    .add(row);
        }
        return List.copyOf(groups.values());
    }

    boolean isEmpty() {
        return texts.isEmpty();
    }

    public String table() {
        return binding.table().name().quoted() + " AS t";
    }

    /** Numbers the rows from 1, in {@code u.n}. */
    public String relation() {
        return "unnest(" + join(places, ", ", place -> "?::text[]") + ") WITH ORDINALITY AS u ("
                + join(places, ", ", place -> "c" + place) + ", n)";
    }

    /**
     * The relation without {@code u.n}, which is not stored before it is read. The planner takes it for ten rows, and so
     * finds each through the key's index. Told the truth, it would scan a large table for a batch of some thousands.
     */
    String stream() {
        return "(SELECT " + join(places, ", ", place -> "unnest((SELECT ?::text[])) AS c" + place) + ") AS u";
    }

    public Object[] parameters() {
        return places.stream().map(this::column).toArray();
    }

    private @Nullable String[] column(int place) {
        @Nullable String[] column = new String[texts.size()];
        Arrays.setAll(column, row -> texts.get(row).get(place));
        return column;
    }

    /** The value that the table holds. */
    String stored(int place) {
        return "t." + binding.column(place).quoted();
    }

    /** The value that was sent, for comparing with the stored one. */
    String sought(int place) {
        return "u.c" + place + "::" + binding.column(place).matchType();
    }

    /** The value that was sent, for storing. */
    public String input(int place) {
        return "u.c" + place + "::" + binding.column(place).inputType();
    }

    public String insert() {
        return insertFrom(relation());
    }

    String insertFrom(String source) {
        return "INSERT INTO " + table() + " (" + names(inserted()) + ") OVERRIDING SYSTEM VALUE SELECT "
                + join(inserted(), ", ", this::input) + " FROM " + source;
    }

    /** The columns that an insert sets. */
    List<Integer> inserted() {
        return binding.places(column -> !column.generated());
    }

    String names(List<Integer> some) {
        return join(some, ", ", place -> binding.column(place).quoted());
    }

    String update() {
        return "UPDATE " + table() + " SET " + assignments(this::input) + " FROM " + stream() + " WHERE " + sameKey();
    }

    /** Whether {@link #upsert} can find these rows. */
    public boolean hasArbiter() {
        return binding.table().hasArbiter(binding.keyNames())
                && binding.key().stream().noneMatch(this::hasNull);
    }

    public String upsert() {
        String action = updatable().isEmpty()
                ? "NOTHING"
                : "UPDATE SET "
                        + assignments(
                                place -> "excluded." + binding.column(place).quoted());
        return insertFrom(stream()) + " ON CONFLICT (" + names(binding.key()) + ") DO " + action;
    }

    /** Provides for nulls only where there are some, since that rules out a hash join. */
    public String sameKey() {
        return join(binding.key(), " AND ", place -> {
            String equal = stored(place) + " = " + sought(place);
            return hasNull(place)
                    ? "(" + equal + " OR " + stored(place) + " IS NULL AND " + input(place) + " IS NULL)"
                    : equal;
        });
    }

    public String changesFixed() {
        return join(fixed(), " OR ", place -> stored(place) + " <> " + sought(place));
    }

    private boolean hasNull(int place) {
        return texts.stream().anyMatch(row -> row.get(place) == null);
    }

    /** The columns that an update sets. */
    public List<Integer> updatable() {
        return outsideKey(binding.places(column -> !column.generated() && !column.alwaysIdentity()));
    }

    /** The columns that no update can set: where one of them changes, the row is deleted and inserted. */
    public List<Integer> fixed() {
        return outsideKey(binding.places(Column::alwaysIdentity));
    }

    public String assignments(IntFunction<String> value) {
        return join(updatable(), ", ", place -> binding.column(place).quoted() + " = " + value.apply(place));
    }

    private List<Integer> outsideKey(List<Integer> candidates) {
        return candidates.stream()
                .filter(place -> places.contains(place) && !binding.key().contains(place))
                .toList();
    }

    public static String join(List<Integer> places, String separator, IntFunction<String> part) {
        return places.stream().map(part::apply).collect(Collectors.joining(separator));
    }
}
