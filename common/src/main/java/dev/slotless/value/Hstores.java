package dev.slotless.value;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.slotless.value.ColumnCodec.Encoded;
import java.util.StringJoiner;

/** {@code hstore}, as a JSON object. It is never exact, because its schema is also that of a json column. */
final class Hstores {

    private Hstores() {}

    static Mapping mapping() {
        return new Mapping(
                Logical.string(Logical.JSON), "", (schema, text) -> new Encoded(json(new Cursor(text)), false));
    }

    private static String json(Cursor in) {
        StringJoiner object = new StringJoiner(",", "{", "}");
        while (!in.atEnd()) {
            String key = jsonString(in.quoted());
            in.expect("=>");
            object.add(key + ":" + (in.skip("NULL") ? "null" : jsonString(in.quoted())));
            in.skip(", ");
        }
        return object.toString();
    }

    private static String jsonString(String content) {
        StringBuilder out = new StringBuilder("\"");
        JsonStringEncoder.getInstance().quoteAsString(content, out);
        return out.append('"').toString();
    }
}
