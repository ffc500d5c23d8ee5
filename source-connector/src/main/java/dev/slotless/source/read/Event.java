package dev.slotless.source.read;

import dev.slotless.record.Json;
import dev.slotless.record.Operation;
import dev.slotless.record.Position;
import dev.slotless.source.catalog.Layout;
import dev.slotless.source.catalog.Row;
import dev.slotless.source.publish.Change;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * A row of the event log. Its columns are described in {@code segments.sql}, and the operations in {@code log.sql}.
 *
 * @param partition the leaf's OID, or 0
 */
record Event(
        Position position,
        long micros,
        Layout layout,
        long partition,
        String operation,
        @Nullable String oldRow,
        @Nullable String newRow,
        List<Short> unchanged) {

    Change toChange(Operation as) {
        @Nullable String[] before = oldRow == null ? null : texts(oldRow);
        @Nullable String[] after = newRow == null ? null : texts(newRow);
        int bytes = length(oldRow) + length(newRow);
        Set<Integer> omitted = Set.of();
        if (!unchanged.isEmpty() && before != null && after != null) {
            omitted = new HashSet<>();
            for (int i = 0; i < after.length; i++) {
                if (unchanged.contains((short) layout.columns().get(i).number())) {
                    after[i] = before[i];
                    bytes += length(after[i]);
                    if (after[i] == null) {
                        omitted.add(i);
                    }
                }
            }
        }
        return new Change(
                layout,
                as,
                before == null ? null : new Row(before, omitted),
                after == null ? null : new Row(after, omitted),
                position,
                micros,
                bytes);
    }

    private @Nullable String[] texts(String row) {
        try {
            return row.startsWith("{")
                    ? textsOfFormat1(row)
                    : RecordText.parse(row, layout.columns().size());
        } catch (IllegalArgumentException e) {
            // The JSON parser's message would quote the row.
            throw new ConnectException("Event " + position.event() + " of table " + layout.table() + " is damaged");
        }
    }

    private @Nullable String[] textsOfFormat1(String json) {
        if (!(Json.read(json) instanceof Map<?, ?> byName)) {
            throw new IllegalArgumentException("Not an object");
        }
        @Nullable String[] texts = new String[layout.columns().size()];
        for (int i = 0; i < texts.length; i++) {
            texts[i] = (String) byName.get(layout.columns().get(i).name());
        }
        return texts;
    }

    private static int length(@Nullable String text) {
        return text == null ? 0 : text.length();
    }
}
