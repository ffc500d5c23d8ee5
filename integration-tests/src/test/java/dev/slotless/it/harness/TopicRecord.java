package dev.slotless.it.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;

/** A record that {@code JsonConverter} wrote. What is absent reads as a JSON null or a missing node. */
public record TopicRecord(ConsumerRecord<byte[], byte[]> raw) {
    private static final ObjectMapper JSON = new ObjectMapper()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .configure(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES, false);

    /** The key without its schema. */
    public JsonNode key() {
        return payload(parse(raw.key()));
    }

    /** The envelope without its schema. */
    public JsonNode value() {
        return payload(parse(raw.value()));
    }

    public JsonNode keySchema() {
        return parse(raw.key()).path("schema");
    }

    public JsonNode valueSchema() {
        return parse(raw.value()).path("schema");
    }

    public boolean isTombstone() {
        return raw.value() == null;
    }

    /** The envelope's {@code op}, or {@code tombstone}. */
    public String op() {
        return isTombstone() ? "tombstone" : value().path("op").asText();
    }

    public JsonNode before() {
        return value().path("before");
    }

    public JsonNode after() {
        return value().path("after");
    }

    public JsonNode source() {
        return value().path("source");
    }

    public Map<String, String> headers() {
        Map<String, String> headers = new LinkedHashMap<>();
        for (Header header : raw.headers()) {
            headers.put(header.key(), header.value() == null ? null : new String(header.value(), UTF_8));
        }
        return headers;
    }

    private static JsonNode payload(JsonNode json) {
        return json.has("schema") && json.has("payload") ? json.get("payload") : json;
    }

    private static JsonNode parse(byte[] bytes) {
        try {
            return bytes == null ? JSON.nullNode() : JSON.readTree(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public String toString() {
        return raw.partition() + "@" + raw.offset() + " " + op() + " " + key();
    }
}
