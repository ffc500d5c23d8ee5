package dev.slotless.source.publish;

import dev.slotless.record.Json;
import dev.slotless.record.Position;
import dev.slotless.source.publish.Progress.Cursor;
import java.util.AbstractMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Everything needed to go on after a record. This is what Connect's offset store keeps.
 *
 * @param generations by table id, for the tables that have had a truncate record
 */
public record Offset(String stream, Position position, Progress progress, Map<Integer, Long> generations) {
    private static final long FORMAT = 1;

    /** The source partition. A new prefix means new topics, which start afresh. */
    public static Map<String, String> partition(String topicPrefix) {
        return Map.of("prefix", topicPrefix);
    }

    /** Before a window's first record, with no snapshot taken. */
    public static Offset start(String stream, long window, Map<Integer, Long> generations) {
        return new Offset(stream, new Position(window, 0, 0, 0, 0), Progress.NONE, generations);
    }

    Offset at(Position other) {
        return new Offset(stream, other, progress, generations);
    }

    Offset with(Progress other) {
        return new Offset(stream, position, other, generations);
    }

    Offset withGeneration(int tableId, long generation) {
        Map<Integer, Long> raised = new HashMap<>(generations);
        raised.put(tableId, generation);
        return new Offset(stream, position, progress, Map.copyOf(raised));
    }

    public static Offset parse(Map<String, ?> stored) {
        try {
            if (number(stored, "format") != FORMAT) {
                throw new IllegalArgumentException("its format is " + stored.get("format") + ", from a newer Slotless");
            }
            Cursor cursor = stored.get("snapshot_request") == null
                    ? null
                    : new Cursor(
                            number(stored, "snapshot_request"),
                            text(stored, "snapshot_table"),
                            number(stored, "snapshot_rows"),
                            texts(stored, "snapshot_columns"),
                            texts(stored, "snapshot_key"));
            return new Offset(
                    text(stored, "stream"),
                    Position.parse(text(stored, "position")),
                    new Progress(number(stored, "snapshots_done"), cursor),
                    generations(stored));
        } catch (IllegalArgumentException e) {
            throw new ConnectException(
                    "The connector's stored offset cannot be read: " + e.getMessage()
                            + ". Correct or reset it through Connect's offsets endpoint.",
                    e);
        }
    }

    /** Every record has an offset and few are ever stored, so the entries are made only on demand. */
    Map<String, Object> toMap() {
        return new AbstractMap<>() {
            @Override
            public Set<Entry<String, Object>> entrySet() {
                return entries().entrySet();
            }
        };
    }

    private Map<String, Object> entries() {
        Map<String, Object> map = new LinkedHashMap<>();
        map.put("format", FORMAT);
        map.put("stream", stream);
        map.put("position", position.toString());
        map.put("snapshots_done", progress.done());
        Cursor cursor = progress.cursor();
        if (cursor != null) {
            map.put("snapshot_request", cursor.request());
            map.put("snapshot_table", cursor.table());
            map.put("snapshot_rows", cursor.rows());
            map.put("snapshot_columns", Json.write(cursor.columns()));
            map.put("snapshot_key", Json.write(cursor.values()));
        }
        if (!generations.isEmpty()) {
            map.put("generations", Json.write(new TreeMap<>(generations)));
        }
        return map;
    }

    private static Map<Integer, Long> generations(Map<String, ?> stored) {
        Map<Integer, Long> generations = new HashMap<>();
        if (stored.get("generations") != null) {
            Map<?, ?> json = as(Map.class, "generations", Json.read(text(stored, "generations")));
            json.forEach((table, generation) ->
                    generations.put(Integer.valueOf(table.toString()), as(Long.class, "generations", generation)));
        }
        return Map.copyOf(generations);
    }

    private static long number(Map<String, ?> stored, String key) {
        return as(Number.class, key, stored.get(key)).longValue();
    }

    private static String text(Map<String, ?> stored, String key) {
        return as(String.class, key, stored.get(key));
    }

    private static List<String> texts(Map<String, ?> stored, String key) {
        List<?> json = as(List.class, key, Json.read(text(stored, key)));
        return json.stream().map(element -> as(String.class, key, element)).toList();
    }

    private static <T> T as(Class<T> type, String key, @Nullable Object value) {
        if (!type.isInstance(value)) {
            throw new IllegalArgumentException("'" + key + "' is missing or of the wrong type");
        }
        return type.cast(value);
    }
}
