package dev.slotless.it.harness.task;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.storage.OffsetStorageReader;

/** One source connector's stored offsets. They pass through JSON, as a worker's do, so every integer returns as a long. */
final class SourceOffsets implements OffsetStorageReader {
    private static final ObjectMapper JSON = new ObjectMapper().enable(DeserializationFeature.USE_LONG_FOR_INTS);

    private final Map<Map<String, Object>, Map<String, Object>> offsets = new HashMap<>();

    /** A null offset deletes. */
    synchronized void write(Map<Map<String, ?>, Map<String, ?>> changes) {
        changes.forEach((partition, offset) -> offsets.compute(copy(partition), (same, old) -> copy(offset)));
    }

    @Override
    public synchronized <T> Map<String, Object> offset(Map<String, T> partition) {
        return copy(offsets.get(copy(partition)));
    }

    @Override
    public <T> Map<Map<String, T>, Map<String, Object>> offsets(Collection<Map<String, T>> partitions) {
        Map<Map<String, T>, Map<String, Object>> found = new HashMap<>();
        partitions.forEach(partition -> found.put(partition, offset(partition)));
        return found;
    }

    /** In the form of the REST API. */
    synchronized JsonNode toJson() {
        ArrayNode all = JSON.createArrayNode();
        offsets.forEach((partition, offset) ->
                all.add(JSON.<JsonNode>valueToTree(Map.of("partition", partition, "offset", offset))));
        return all;
    }

    static Map<Map<String, ?>, Map<String, ?>> fromJson(JsonNode all) {
        Map<Map<String, ?>, Map<String, ?>> offsets = new HashMap<>();
        all.forEach(each -> offsets.put(copy(each.get("partition")), copy(each.get("offset"))));
        return offsets;
    }

    private static Map<String, Object> copy(Object map) {
        try {
            return JSON.readValue(JSON.writeValueAsString(map), new TypeReference<>() {});
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
