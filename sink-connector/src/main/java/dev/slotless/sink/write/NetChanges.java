package dev.slotless.sink.write;

import dev.slotless.record.Operation;
import dev.slotless.sink.table.Binding;
import dev.slotless.sink.table.UnchangedValues;
import dev.slotless.sink.write.PlainWrite.Kind;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a table's changes come to for each key, provided that the table is as the source's was before them. */
public final class NetChanges {
    private static final class Net {
        final Operation first;
        boolean present;
        List<@Nullable String> row = List.of();

        Net(Operation first) {
            this.first = first;
            present = first != Operation.CREATE;
        }

        Kind kind() {
            return switch (first) {
                case READ -> present ? Kind.UPSERT : Kind.DELETE_ANY;
                case CREATE -> present ? Kind.INSERT : Kind.DELETE_NONE;
                default -> present ? Kind.UPDATE : Kind.DELETE;
            };
        }
    }

    private final Binding binding;
    private final Map<List<@Nullable String>, Net> byKey = new LinkedHashMap<>();
    private boolean plain;

    public NetChanges(Binding binding) {
        this.binding = binding;
        // Only a unique index makes a count of rows conclusive, and COPY would pass a rule by.
        plain = !binding.key().isEmpty()
                && binding.table().hasArbiter(binding.keyNames())
                && !binding.table().hasRules()
                && Rows.whole(binding, List.of()).fixed().isEmpty();
    }

    public Binding binding() {
        return binding;
    }

    /**
     * Adds the next change.
     *
     * @param operation says what it expects to find: no row for a create, and anything for a read
     * @param present whether it leaves a row
     */
    public void add(Operation operation, boolean present, List<@Nullable String> row) {
        if (!plain) {
            return;
        }
        List<@Nullable String> key = binding.keyOf(row);
        Net net = byKey.computeIfAbsent(key, absent -> new Net(operation));
        plain = !key.contains(null) && (operation == Operation.READ || net.present == (operation != Operation.CREATE));
        if (UnchangedValues.isPartial(row)) {
            plain &= net.present;
        }
        net.row = net.row.isEmpty() ? row : UnchangedValues.merge(net.row, row);
        net.present = present;
    }

    /** In the order to run them. Empty if the table is not fit for plain writes, or the changes contradict each other. */
    public Optional<List<PlainWrite>> writes() {
        Map<Kind, List<List<@Nullable String>>> rows = new EnumMap<>(Kind.class);
        for (Net net : byKey.values()) {
            rows.computeIfAbsent(net.kind(), kind -> new ArrayList<>()).add(net.row);
        }
        List<PlainWrite> writes = new ArrayList<>();
        rows.forEach((kind, texts) -> writes.addAll(PlainWrite.of(kind, binding, texts)));
        return plain && writes.stream().allMatch(PlainWrite::isPossible) ? Optional.of(writes) : Optional.empty();
    }
}
