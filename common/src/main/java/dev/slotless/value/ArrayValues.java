package dev.slotless.value;

import dev.slotless.value.ColumnCodec.Encoded;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/** Arrays. A column's type does not fix their dimensions, so each is a flat list of its elements. */
final class ArrayValues {
    private static final Encoded NULL_ELEMENT = new Encoded(null, true);

    private ArrayValues() {}

    static Mapping mapping(ColumnCodec element, char delimiter) {
        return new Mapping(
                SchemaBuilder.array(element.schema()),
                "{}",
                (schema, text) -> encode(new Cursor(text), element, delimiter));
    }

    static String text(Schema elementSchema, List<?> elements) {
        StringJoiner out = new StringJoiner(",", "{", "}");
        for (Object element : elements) {
            out.add(element == null ? "NULL" : quote(PgText.of(elementSchema, element)));
        }
        return out.toString();
    }

    private static Encoded encode(Cursor in, ColumnCodec codec, char delimiter) {
        boolean exact = true;
        if (in.at('[')) { // bounds, as in [0:1]={7,8}
            in.until('{', '{');
            exact = false;
        }
        List<@Nullable Object> elements = new ArrayList<>();
        in.expect('{');
        for (int depth = 1; depth > 0; ) {
            if (in.skip('{')) {
                depth++;
                exact = false;
            } else if (in.skip('}')) {
                depth--;
            } else if (in.skip(delimiter)) {
                // The schema does not name the delimiter (box has a semicolon), so the sink writes commas.
                exact &= delimiter == ',';
            } else {
                Encoded element = readElement(in, codec, delimiter);
                elements.add(element.value());
                exact &= element.exact();
            }
        }
        in.expectEnd();
        return new Encoded(elements, exact);
    }

    private static Encoded readElement(Cursor in, ColumnCodec codec, char delimiter) {
        if (in.at('"')) {
            return codec.encode(in.quoted());
        }
        String bare = in.until(delimiter, '}');
        if (in.atEnd()) {
            throw new IllegalArgumentException("not an array");
        }
        return bare.equals("NULL") ? NULL_ELEMENT : codec.encode(bare);
    }

    static String quote(String element) {
        return '"' + element.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }
}
