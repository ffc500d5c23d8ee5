package dev.slotless.source.catalog;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The texts of a row's values, in the order of its {@link Layout}. */
public final class Row {
    private final @Nullable String[] texts;

    /** Takes the array over. */
    public Row(@Nullable String[] texts) {
        this.texts = texts;
    }

    public @Nullable String get(int index) {
        return texts[index];
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Row row && Arrays.equals(texts, row.texts);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(texts);
    }
}
