package dev.slotless.source.catalog;

import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The texts of a row's values, in the order of its {@link TableLayout}. */
public final class TextRow {
    private final @Nullable String[] texts;
    private final Set<Integer> omitted;

    /** The array is not copied. */
    public TextRow(@Nullable String[] texts) {
        this(texts, Set.of());
    }

    public TextRow(@Nullable String[] texts, Set<Integer> omitted) {
        this.texts = texts;
        this.omitted = omitted;
    }

    public @Nullable String get(int index) {
        return texts[index];
    }

    /** The indexes of the large values that an update left alone and that were not logged. Their texts are null. */
    public Set<Integer> omitted() {
        return omitted;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TextRow row && Arrays.equals(texts, row.texts) && omitted.equals(row.omitted);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(texts);
    }
}
