package dev.slotless.sink;

import dev.slotless.jdbc.TableName;
import dev.slotless.record.ChangeRecord;
import dev.slotless.record.ChangeRecord.Image;
import dev.slotless.record.ChangeRecord.Sequence;
import dev.slotless.record.Envelope;
import dev.slotless.record.Mark;
import dev.slotless.record.Operation;
import dev.slotless.record.Position;
import dev.slotless.sink.decode.Change;
import dev.slotless.value.Placeholder;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Builds a change from a short text: {@code c 1,a,x} creates a row of {@code (id, v, w)} in table {@code t},
 * {@code log: u 1,a>1,b} names a table and an old row, and {@code t} truncates. A {@code ?} is an omitted value, and a
 * missing one is null. Tables whose names begin with {@code log} have no key.
 */
public final class SampleChange {
    public static final TopicPartition PARTITION = new TopicPartition("shop.changes", 0);
    public static final Schema ROW = SchemaBuilder.struct()
            .field("id", Schema.OPTIONAL_STRING_SCHEMA)
            .field("v", Schema.OPTIONAL_STRING_SCHEMA)
            .field("w", Schema.OPTIONAL_STRING_SCHEMA)
            .build();
    private static final Schema KEY =
            SchemaBuilder.struct().field("id", Schema.OPTIONAL_STRING_SCHEMA).build();

    private final String table;
    private final Operation operation;
    private final String[] rows;
    private final Set<Mark> marks = EnumSet.noneOf(Mark.class);
    private TopicPartition partition = PARTITION;
    private String stream = "s";
    private Position position = new Position(1, 1, 1, 1, 0);
    private Long generation;
    private String seam;

    private SampleChange(String text) {
        String[] words = (text.contains(":") ? text : "t: " + text).split(":? ", -1);
        table = words[0];
        operation = Operation.of(words[1]).orElseThrow();
        rows = words.length > 2 ? words[2].split(">", -1) : new String[0];
    }

    public static SampleChange change(String text) {
        return new SampleChange(text);
    }

    public SampleChange marked(Mark... more) {
        marks.addAll(List.of(more));
        return this;
    }

    /** Transaction 0 is a snapshot chunk. */
    public SampleChange position(long window, long transaction, long event) {
        position = new Position(window, transaction, transaction, event, 0);
        return this;
    }

    public SampleChange in(TopicPartition other) {
        partition = other;
        return this;
    }

    public SampleChange stream(String other) {
        stream = other;
        return this;
    }

    public SampleChange fromDebezium() {
        return stream(null);
    }

    public SampleChange generation(long number) {
        generation = number;
        return this;
    }

    public SampleChange seam(String windows) {
        seam = windows;
        return this;
    }

    public Change at(long offset) {
        Image last = rows.length == 0 ? null : image(rows[rows.length - 1]);
        Image before = operation == Operation.DELETE ? last : rows.length == 2 ? image(rows[0]) : null;
        Struct key = last == null || table.startsWith("log") ? null : new Struct(KEY).put("id", last.value("id"));
        ChangeRecord event = new ChangeRecord(
                operation,
                key,
                before,
                operation == Operation.DELETE ? null : last,
                "shop",
                "public",
                table,
                null,
                stream == null ? null : new Sequence(stream, position),
                Set.copyOf(marks),
                generation);
        Map<String, Object> source = new HashMap<>();
        source.put(Envelope.Source.STREAM, stream);
        source.put(Envelope.Source.SEQUENCE, position.toString());
        source.put(Envelope.Source.MARKS, Mark.format(marks));
        source.put(Envelope.Source.SEAM, seam);
        SinkRecord record = new SinkRecord(
                partition.topic(), partition.partition(), null, key, null, Map.of(Envelope.SOURCE, source), offset);
        return new Change(record, event, new TableName("public", table));
    }

    public SinkRecord recordAt(long offset) {
        return at(offset).record();
    }

    private static Image image(String row) {
        Struct fields = new Struct(ROW);
        Set<String> omitted = new HashSet<>();
        String[] values = row.split(",", -1);
        for (int i = 0; i < values.length; i++) {
            Field field = ROW.fields().get(i);
            fields.put(field, values[i].equals("?") ? Placeholder.DEFAULT : values[i].isEmpty() ? null : values[i]);
            if (values[i].equals("?")) {
                omitted.add(field.name());
            }
        }
        return new Image(fields, Map.of(), omitted);
    }
}
