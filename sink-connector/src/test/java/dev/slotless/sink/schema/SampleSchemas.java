package dev.slotless.sink.schema;

import static dev.slotless.sink.SampleChange.change;

import dev.slotless.jdbc.TableName;
import dev.slotless.record.Position;
import dev.slotless.sink.schema.Table.Column;
import dev.slotless.value.PgType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;

/** Builds tables and layouts from a text such as {@code id integer, v text}. The key is {@code id}. */
public final class SampleSchemas {
    private SampleSchemas() {}

    /** A column whose text ends in "!" is NOT NULL. */
    public static Table table(String columns) {
        Map<String, Column> byName = new HashMap<>();
        for (String column : columns.split(", ", -1)) {
            String[] words = column.replace("!", "").split(" ", -1);
            String type = words[1];
            byName.put(
                    words[0],
                    new Column(
                            byName.size() + 1,
                            words[0],
                            type,
                            type,
                            type,
                            new PgType.Named(type, true, -1),
                            false,
                            false,
                            column.endsWith("!"),
                            false));
        }
        return new Table(new TableName("public", "t"), 1, byName, List.of(), List.of(), false);
    }

    /** Columns are numbered by their places, and "-" stands for a dropped one. */
    static RecordLayout layout(long relation, long window, String columns) {
        List<SourceColumn> sources = new ArrayList<>();
        String[] texts = columns.split(", ", -1);
        for (int i = 0; i < texts.length; i++) {
            String[] words = texts[i].split(" ", -1);
            if (words.length > 1) {
                sources.add(new SourceColumn(
                        new Field(words[0], sources.size(), Schema.OPTIONAL_STRING_SCHEMA), i + 1, words[0], words[1]));
            }
        }
        return new RecordLayout(
                relation,
                sources,
                new Position(window, 1, 1, 1, 0),
                List.of(change("c 1").at(0)));
    }
}
