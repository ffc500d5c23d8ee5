package dev.slotless.record;

import dev.slotless.record.ChangeRecord.Image;
import dev.slotless.record.ChangeRecord.Sequence;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** A change as JSON that needs no schema to be read. */
final class ChangeJson {
    private ChangeJson() {}

    static String write(ChangeRecord change) {
        Struct key = change.key();
        Image row = change.after() == null ? change.before() : change.after();
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("operation", change.operation().name());
        json.put("database", change.database());
        json.put("schema", change.schema());
        json.put("table", change.table());
        json.put("timestamp", Objects.toString(change.timestamp(), null));
        json.put("sequence", sequence(change.sequence()));
        json.put("key", key == null ? null : row(new Image(key, row == null ? Map.of() : row.exact())));
        json.put("before", row(change.before()));
        json.put("after", row(change.after()));
        if (row != null && !row.omitted().isEmpty()) {
            json.put("omitted", List.copyOf(row.omitted()));
        }
        return Json.write(json);
    }

    private static @Nullable Map<String, @Nullable Object> sequence(@Nullable Sequence sequence) {
        if (sequence == null) {
            return null;
        }
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("stream", sequence.stream());
        json.put("position", Json.read(sequence.position().toString()));
        return json;
    }

    private static @Nullable Map<String, @Nullable Object> row(@Nullable Image image) {
        if (image == null) {
            return null;
        }
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        for (Field field : image.fields().schema().fields()) {
            if (image.omitted().contains(field.name())) {
                continue;
            }
            Object value = image.value(field.name());
            boolean plain = field.schema().name() == null
                    && (value instanceof Boolean || value instanceof Number)
                    && !image.exact().containsKey(field.name());
            json.put(field.name(), plain ? value : image.text(field.name()));
        }
        return json;
    }
}
