package dev.slotless.source.publish;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import dev.slotless.source.catalog.Layout;
import dev.slotless.source.catalog.Row;
import dev.slotless.source.catalog.SnapshotQueue.Request;
import dev.slotless.source.publish.Progress.Cursor;
import dev.slotless.value.PgType;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;

/** The rows that the queued snapshots have yet to publish. */
final class OwedRows {
    private final Map<Integer, List<Request>> byTable;

    /** A repair brings only the keys that it lists, so it does not count. */
    OwedRows(List<Request> owed) {
        byTable = owed.stream().filter(request -> !request.byKeys()).collect(groupingBy(Request::tableId));
    }

    boolean include(Change update, Progress progress) {
        Cursor cursor = progress.cursor();
        return byTable.getOrDefault(update.layout().tableId(), List.of()).stream()
                .anyMatch(request -> request.id() > progress.done()
                        && (cursor == null || cursor.request() != request.id() || isAhead(update, cursor)));
    }

    private static boolean isAhead(Change update, Cursor cursor) {
        Layout layout = update.layout();
        Row before = requireNonNull(update.before());
        Row after = requireNonNull(update.after());
        List<Integer> order = cursor.columns().stream().map(layout::indexOf).toList();
        // A snapshot starts over when the columns that it is ordered by are renamed.
        if (cursor.values().isEmpty() || order.contains(-1)) {
            return true;
        }
        for (int i = 0; i < order.size(); i++) {
            String value = after.get(order.get(i));
            String reached = cursor.values().get(i);
            if (!reached.equals(value)) {
                OptionalInt sign = value == null
                        ? OptionalInt.empty()
                        : compare(layout.columns().get(order.get(i)).type(), value, reached);
                // Where the order is unknown, a row that has changed its place may have jumped behind the cursor.
                return sign.isPresent()
                        ? sign.getAsInt() > 0
                        : order.stream().allMatch(index -> Objects.equals(before.get(index), after.get(index)));
            }
        }
        return false;
    }

    /** Empty for a type whose order only the server knows. */
    private static OptionalInt compare(PgType type, String one, String other) {
        String name = type instanceof PgType.Named named && named.builtIn() ? named.name() : "";
        if (name.matches("int[248]") && other.matches("-?\\d+")) {
            return OptionalInt.of(new BigInteger(one).compareTo(new BigInteger(other)));
        }
        return name.equals("uuid") ? OptionalInt.of(one.compareTo(other)) : OptionalInt.empty();
    }
}
