package dev.slotless.json;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Keeps a cache within its bounds, by naming the entries that were used longest ago. Its owner synchronizes. */
final class Recency<E> {
    /** The most schema JSON that a cache stands for. */
    static final int MAX_BYTES = 16 << 20;

    private final Map<E, Integer> sizes = new LinkedHashMap<>(16, 0.75f, true);
    private final int maxEntries;
    private final Consumer<E> evict;
    private long bytes;

    Recency(int maxEntries, Consumer<E> evict) {
        this.maxEntries = maxEntries;
        this.evict = evict;
    }

    @SuppressWarnings("ReturnValueIgnored") // The map is in order of access
    void used(E entry) {
        sizes.get(entry);
    }

    /** The new entry stays whatever its size: the message in hand is as large. */
    void added(E entry, int size) {
        bytes += size;
        Iterator<Map.Entry<E, Integer>> oldestFirst = sizes.entrySet().iterator();
        while (oldestFirst.hasNext() && (sizes.size() >= maxEntries || bytes > MAX_BYTES)) {
            Map.Entry<E, Integer> oldest = oldestFirst.next();
            bytes -= oldest.getValue();
            evict.accept(oldest.getKey());
            oldestFirst.remove();
        }
        sizes.put(entry, size);
    }
}
