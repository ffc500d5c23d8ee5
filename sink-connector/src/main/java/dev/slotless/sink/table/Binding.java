package dev.slotless.sink.table;

import dev.slotless.sink.table.Table.Column;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The columns that one shape of record fills.
 *
 * @param columns one for each field, in the fields' order
 * @param key the places of the key's fields among them; empty for a table without a key
 */
public record Binding(Table table, List<Column> columns, List<Integer> key) {

    public Column column(int place) {
        return columns.get(place);
    }

    /** The key's texts among those of a row. */
    public List<@Nullable String> keyOf(List<@Nullable String> row) {
        @Nullable String[] texts = new String[key.size()];
        for (int i = 0; i < texts.length; i++) {
            texts[i] = row.get(key.get(i));
        }
        return Arrays.asList(texts);
    }

    public Set<String> keyNames() {
        return key.stream().map(place -> column(place).name()).collect(Collectors.toSet());
    }

    /** The places of the columns that pass a test. */
    public List<Integer> places(Predicate<Column> test) {
        return IntStream.range(0, columns.size())
                .filter(place -> test.test(column(place)))
                .boxed()
                .toList();
    }
}
