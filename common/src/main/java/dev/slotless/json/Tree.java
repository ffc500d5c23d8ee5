package dev.slotless.json;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** JSON as maps, lists and scalars, for what is done rarely. Of two members with one name, the last counts. */
final class Tree {
    /** A number with a point or an exponent. It keeps its text, which alone tells {@code 1e0} from {@code 1}. */
    private record Fraction(String text) {}

    private Tree() {}

    /** Reads the value that starts at the current token. */
    static @Nullable Object read(JsonParser in) throws IOException {
        JsonToken token = in.currentToken();
        if (token == null) {
            return null;
        }
        return switch (token) {
            case START_OBJECT -> {
                Map<String, @Nullable Object> members = new LinkedHashMap<>();
                for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
                    in.nextToken();
                    members.put(name, read(in));
                }
                yield members;
            }
            case START_ARRAY -> {
                List<@Nullable Object> elements = new ArrayList<>();
                while (in.nextToken() != JsonToken.END_ARRAY) {
                    elements.add(read(in));
                }
                yield elements;
            }
            case VALUE_STRING -> in.getText();
            case VALUE_NUMBER_INT -> in.getNumberValue();
            case VALUE_NUMBER_FLOAT -> {
                Fraction fraction = new Fraction(in.getText());
                in.getDecimalValue(); // Refuses an exponent that is out of range
                yield fraction;
            }
            case VALUE_TRUE, VALUE_FALSE -> in.getBooleanValue();
            default -> null;
        };
    }

    static byte[] write(@Nullable Object tree) throws IOException {
        MessageBuffer buffer = new MessageBuffer();
        try (JsonGenerator out = Jackson.DOCUMENT.createGenerator(buffer)) {
            write(out, tree);
        }
        return buffer.finish();
    }

    private static void write(JsonGenerator out, @Nullable Object tree) throws IOException {
        if (tree instanceof Map<?, ?> members) {
            out.writeStartObject();
            for (Map.Entry<?, ?> member : members.entrySet()) {
                out.writeFieldName((String) member.getKey());
                write(out, member.getValue());
            }
            out.writeEndObject();
        } else if (tree instanceof List<?> elements) {
            out.writeStartArray();
            for (Object element : elements) {
                write(out, element);
            }
            out.writeEndArray();
        } else if (tree instanceof Fraction fraction) {
            out.writeNumber(fraction.text());
        } else {
            out.writeObject(tree);
        }
    }
}
