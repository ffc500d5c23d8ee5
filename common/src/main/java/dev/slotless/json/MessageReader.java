package dev.slotless.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Reads a message by recognising its head, which is all that stands before the payload, and streaming the rest. */
final class MessageReader {
    private static final class Known {
        final byte[] head;
        final @Nullable Schema schema;
        final ValueReader reader;

        Known(byte[] head, @Nullable Schema schema, ConverterSettings settings) {
            this.head = head;
            this.schema = schema;
            this.reader = ValueReader.of(schema, settings);
        }

        SchemaAndValue read(JsonParser in) throws IOException {
            in.nextToken();
            return new SchemaAndValue(schema, reader.read(in));
        }

        boolean begins(byte[] message) {
            return message.length >= head.length && Arrays.equals(head, 0, head.length, message, 0, head.length);
        }
    }

    private final ConverterSettings settings;

    /** How to read bare payloads, or null if messages are envelopes. */
    private final @Nullable Known bare;

    /** No head begins another, so a message sorts right behind its own, and is found without looking for its end. */
    private final NavigableMap<byte[], Known> byHead = new TreeMap<>(Arrays::compare);

    private final Recency<Known> recency;

    MessageReader(ConverterSettings settings) {
        this.settings = settings;
        recency = new Recency<>(settings.cacheSize(), known -> byHead.remove(known.head));
        Schema given = givenSchema(settings);
        if (settings.schemas()) {
            bare = given == null ? null : new Known(new byte[0], given, settings);
        } else {
            bare = new Known(new byte[0], null, settings);
        }
    }

    private static @Nullable Schema givenSchema(ConverterSettings settings) {
        try (JsonParser in = Jackson.DOCUMENT.createParser(settings.schemaContent())) {
            in.nextToken();
            Object tree = Tree.read(in);
            return tree == null ? null : SchemaJson.read(tree, settings);
        } catch (IOException | RuntimeException e) {
            throw new DataException("The setting schema.content is not a schema", e);
        }
    }

    SchemaAndValue read(byte[] message) {
        try {
            return stream(message);
        } catch (IOException | RuntimeException unusual) {
            try {
                return stream(normalized(message));
            } catch (IOException | RuntimeException e) {
                throw Jackson.refusal("read a message", e);
            }
        }
    }

    private SchemaAndValue stream(byte[] message) throws IOException {
        if (bare != null) {
            try (JsonParser in = Jackson.DOCUMENT.createParser(message)) {
                return bare.read(in);
            }
        }
        Known known = find(message);
        int start = known.head.length;
        int end = message.length - 1;
        while (message[end] == '\n' || message[end] == '\r' || message[end] == ' ') {
            end--;
        }
        try (JsonParser in = Jackson.PART.createParser(message, start, Math.max(0, end - start))) {
            SchemaAndValue read = known.read(in);
            if (!in.hasCurrentToken() || in.nextToken() != null || message[end] != '}') {
                throw notAnEnvelope();
            }
            return read;
        }
    }

    private synchronized Known find(byte[] message) throws IOException {
        Map.Entry<byte[], Known> nearest = byHead.floorEntry(message);
        if (nearest != null && nearest.getValue().begins(message)) {
            recency.used(nearest.getValue());
            return nearest.getValue();
        }
        Known known = learn(message);
        recency.added(known, known.head.length);
        byHead.put(known.head, known);
        return known;
    }

    private Known learn(byte[] message) throws IOException {
        try (JsonParser in = Jackson.DOCUMENT.createParser(message)) {
            if (in.nextToken() != JsonToken.START_OBJECT || !"schema".equals(in.nextFieldName())) {
                throw notAnEnvelope();
            }
            in.nextToken();
            Object tree = Tree.read(in);
            // In another encoding, or behind a byte order mark, Jackson's offsets are not those of the bytes.
            if (!"payload".equals(in.nextFieldName()) || message[0] != '{' || message[1] == 0) {
                throw notAnEnvelope();
            }
            in.nextToken();
            int length = (int) in.currentTokenLocation().getByteOffset();
            while (message[length - 1] != ':') {
                length--;
            }
            return new Known(
                    Arrays.copyOf(message, length), tree == null ? null : SchemaJson.read(tree, settings), settings);
        }
    }

    /** The same document in the form that streams: UTF-8, no name twice, nothing behind it, and the schema first. */
    private byte[] normalized(byte[] message) throws IOException {
        Object tree;
        try (JsonParser in = Jackson.DOCUMENT.createParser(message)) {
            if (in.nextToken() == null && bare != null) {
                return message;
            }
            tree = Tree.read(in);
        }
        if (bare != null) {
            return Tree.write(tree);
        }
        if (!(tree instanceof Map<?, ?> members && members.keySet().equals(Set.of("schema", "payload")))) {
            throw notAnEnvelope();
        }
        Map<String, @Nullable Object> envelope = new LinkedHashMap<>();
        envelope.put("schema", members.get("schema"));
        envelope.put("payload", members.get("payload"));
        return Tree.write(envelope);
    }

    private static DataException notAnEnvelope() {
        return new DataException("A message must be a JSON object with \"schema\", \"payload\" and nothing else."
                + " For plain JSON, set the converter's schemas.enable=false");
    }

    synchronized int schemasKnown() {
        return byHead.size();
    }
}
