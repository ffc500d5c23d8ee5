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
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Everything needed to go on after a record. This is what Connect's offset store keeps.
 *
 * @param run the start of a task that published the record
 * @param generations by table id, for the tables that have had a truncate record
 */
public record Offset(String stream, long run, Position position, Progress progress, Map<Integer, Long> generations) {
    private static final long FORMAT = 1;

    /** A lane's source partition. A new prefix means new topics, which start afresh. */
    public static Map<String, String> partition(String topicPrefix, int lane) {
        // Connect finds an offset by its partition's JSON, and resets it by way of a HashMap, so that order it must be.
        Map<String, String> partition = new HashMap<>();
        partition.put("prefix", topicPrefix);
        if (lane > 0) {
            partition.put("task", Integer.toString(lane));
        }
        return partition;
    }

    /** Whether this is some lane's partition, with its entries in the order in which it is looked up. */
    public static boolean isPartition(String topicPrefix, Map<String, ?> given) {
        int lane = given.get("task") instanceof String task && task.matches("\\d{1,9}") ? Integer.parseInt(task) : 0;
        return List.copyOf(partition(topicPrefix, lane).entrySet()).equals(List.copyOf(given.entrySet()));
    }

    /** With no snapshot taken. */
    public static Offset start(String stream, Position position, Map<Integer, Long> generations) {
        return new Offset(stream, 0, position, Progress.NONE, generations);
    }

    /** The offset of a record that this connector made. */
    static Offset of(SourceRecord record) {
        return record.sourceOffset() instanceof Lazy lazy ? lazy.offset : parse(record.sourceOffset());
    }

    public Offset inRun(long other) {
        return new Offset(stream, other, position, progress, generations);
    }

    public Offset at(Position other) {
        return new Offset(stream, run, other, progress, generations);
    }

    public Offset with(Progress other) {
        return new Offset(stream, run, position, other, generations);
    }

    /** With each of these generations, unless its table's is higher already. */
    Offset withGenerations(Map<Integer, Long> others) {
        Map<Integer, Long> raised = new HashMap<>(generations);
        others.forEach((tableId, generation) -> raised.merge(tableId, generation, Math::max));
        return new Offset(stream, run, position, progress, Map.copyOf(raised));
    }

    /** Reads {@link #toJson}'s form. */
    public static Offset parse(String json) {
        Map<String, @Nullable Object> stored = new HashMap<>();
        try {
            Map<?, ?> fields = as(Map.class, "offset", Json.read(json));
            fields.forEach((key, value) -> stored.put(key.toString(), value));
        } catch (IllegalArgumentException e) {
            throw unreadable(e);
        }
        return parse(stored);
    }

    public String toJson() {
        return Json.write(entries());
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
                    number(stored, "run"),
                    Position.parse(text(stored, "position")),
                    new Progress(number(stored, "snapshots_done"), cursor),
                    generations(stored));
        } catch (IllegalArgumentException e) {
            throw unreadable(e);
        }
    }

    private static ConnectException unreadable(IllegalArgumentException e) {
        return new ConnectException(
                "The offset cannot be read: " + e.getMessage()
                        + ". Correct or reset it through Connect's offsets endpoint.",
                e);
    }

    public Map<String, Object> toMap() {
        return new Lazy(this);
    }

    /** Every record has an offset and few are ever stored, so the entries are made only on demand. */
    private static final class Lazy extends AbstractMap<String, Object> {
        private final Offset offset;

        Lazy(Offset offset) {
            this.offset = offset;
        }

        @Override
        public Set<Entry<String, Object>> entrySet() {
            return offset.entries().entrySet();
        }
    }

    private Map<String, Object> entries() {
        Map<String, Object> map = new LinkedHashMap<>();
        map.put("format", FORMAT);
        map.put("stream", stream);
        map.put("run", run);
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
        // Connect's REST API reads a small number as an Integer.
        return stored.get(key) instanceof Integer small ? small.longValue() : as(Long.class, key, stored.get(key));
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
