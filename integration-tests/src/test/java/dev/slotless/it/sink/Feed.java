package dev.slotless.it.sink;

import dev.slotless.it.harness.TestPipeline;
import dev.slotless.record.Envelope;
import dev.slotless.record.Envelope.Source;
import dev.slotless.record.Mark;
import dev.slotless.record.Operation;
import dev.slotless.record.Position;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;

/** Stands in for the source, so that a test decides each record's partition, position and generation. */
final class Feed {
    private static final Schema SOURCE = SchemaBuilder.struct()
            .field(Source.SCHEMA, Schema.STRING_SCHEMA)
            .field(Source.TABLE, Schema.STRING_SCHEMA)
            .field(Source.FORMAT, Schema.INT32_SCHEMA)
            .field(Source.STREAM, Schema.STRING_SCHEMA)
            .field(Source.SEQUENCE, Schema.STRING_SCHEMA)
            .field(Source.MARKS, Schema.OPTIONAL_STRING_SCHEMA)
            .field(Source.GENERATION, Schema.OPTIONAL_INT64_SCHEMA)
            .field(
                    Source.EXACT,
                    SchemaBuilder.map(Schema.STRING_SCHEMA, Schema.STRING_SCHEMA)
                            .optional()
                            .build())
            .field(
                    Source.OMITTED,
                    SchemaBuilder.array(Schema.STRING_SCHEMA).optional().build())
            .build();

    private final JsonConverter converter = new JsonConverter();
    private final TestPipeline pipeline;
    private String table;
    private final String topic;
    private final Schema row;
    private final Schema key;
    private final Schema envelope;
    private int partition;
    private String stream = "stream";
    private long event;
    private Long generation;
    private Producer<byte[], byte[]> transactional;
    private Map<String, String> exact;
    private List<String> omitted;
    private final Set<Mark> marks = EnumSet.noneOf(Mark.class);

    /** The first {@code keyFields} fields of the row are its key. */
    Feed(TestPipeline pipeline, String table, int partitions, int keyFields, SchemaBuilder row) {
        this(pipeline, pipeline.topic(table.replaceAll("\\W", "_")), table, partitions, keyFields, row);
    }

    Feed(TestPipeline pipeline, String topic, String table, int partitions, int keyFields, SchemaBuilder row) {
        this.pipeline = pipeline;
        this.table = table;
        this.row = row.optional().build();
        SchemaBuilder keyBuilder = SchemaBuilder.struct();
        row.fields().subList(0, keyFields).forEach(field -> keyBuilder.field(field.name(), field.schema()));
        key = keyFields == 0 ? null : keyBuilder.build();
        envelope = SchemaBuilder.struct()
                .field(Envelope.BEFORE, this.row)
                .field(Envelope.AFTER, this.row)
                .field(Envelope.SOURCE, SOURCE)
                .field(Envelope.OP, Schema.STRING_SCHEMA)
                .build();
        converter.configure(Map.of("replace.null.with.default", false), false);
        this.topic = topic;
        pipeline.createTopic(topic, partitions);
    }

    /** The first column is the key. */
    static Feed keyed(TestPipeline pipeline, String table, String... columns) {
        return new Feed(pipeline, table, 1, 1, texts(columns));
    }

    static Feed keyless(TestPipeline pipeline, String table, String... columns) {
        return new Feed(pipeline, table, 1, 0, texts(columns));
    }

    /** Fields that hold PostgreSQL's text, which suits a column of any type. */
    static SchemaBuilder texts(String... columns) {
        SchemaBuilder row = SchemaBuilder.struct();
        Arrays.stream(columns).forEach(column -> row.field(column, Schema.OPTIONAL_STRING_SCHEMA));
        return row;
    }

    static List<Object> row(Object... values) {
        return Arrays.asList(values);
    }

    String topic() {
        return topic;
    }

    Feed partition(int number) {
        partition = number;
        return this;
    }

    Feed generation(Long value) {
        generation = value;
        return this;
    }

    Feed stream(String name) {
        stream = name;
        return this;
    }

    /** Writes the changes as an exactly-once source does, in this producer's transactions. */
    Feed transactional(Producer<byte[], byte[]> producer) {
        transactional = producer;
        return this;
    }

    /** Events count up from 1. Going back makes the next records a replay. */
    Feed fromEvent(long id) {
        event = id - 1;
        return this;
    }

    /** For the next record only. */
    Feed exact(Map<String, String> texts) {
        exact = texts;
        return this;
    }

    /** For the next record only. */
    Feed omitting(List<String> fields) {
        omitted = fields.isEmpty() ? null : fields;
        return this;
    }

    /** For the next record only. */
    Feed marked(Mark... more) {
        marks.addAll(List.of(more));
        return this;
    }

    /** Goes on in the same topic with another table that has the same fields. */
    Feed table(String name) {
        table = name;
        return this;
    }

    Feed create(Object... values) {
        return send(Operation.CREATE, null, row(values));
    }

    Feed read(Object... values) {
        return send(Operation.READ, null, row(values));
    }

    Feed update(List<Object> before, List<Object> after) {
        return send(Operation.UPDATE, before, after);
    }

    Feed delete(Object... values) {
        return send(Operation.DELETE, row(values), null);
    }

    Feed truncate() {
        return send(Operation.TRUNCATE, null, null);
    }

    Feed tombstone(Object... keyValues) {
        pipeline.produce(new ProducerRecord<>(topic, partition, key(row(keyValues)), null));
        return this;
    }

    private Feed send(Operation operation, List<Object> before, List<Object> after) {
        event++;
        if (transactional != null) {
            marks.add(Mark.TRANSACTIONAL);
        }
        Struct source = new Struct(SOURCE)
                .put(Source.SCHEMA, "public")
                .put(Source.TABLE, table)
                .put(Source.FORMAT, omitted == null ? Source.WHOLE_ROWS_FORMAT : Source.CURRENT_FORMAT)
                .put(Source.STREAM, stream)
                .put(Source.SEQUENCE, new Position(1, event, 700, event, 0).toString())
                .put(Source.MARKS, Mark.format(marks))
                .put(Source.GENERATION, generation)
                .put(Source.EXACT, exact)
                .put(Source.OMITTED, omitted);
        exact = null;
        omitted = null;
        marks.clear();
        Struct value = new Struct(envelope)
                .put(Envelope.BEFORE, struct(row, before))
                .put(Envelope.AFTER, struct(row, after))
                .put(Envelope.SOURCE, source)
                .put(Envelope.OP, operation.code());
        ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(
                topic,
                partition,
                key(after == null ? before : after),
                converter.fromConnectData(topic, envelope, value));
        if (transactional == null) {
            pipeline.produce(record);
        } else {
            var unused = transactional.send(record);
            transactional.flush();
        }
        return this;
    }

    private byte[] key(List<Object> values) {
        return key == null || values == null ? null : converter.fromConnectData(topic, key, struct(key, values));
    }

    private static Struct struct(Schema schema, List<Object> values) {
        if (values == null) {
            return null;
        }
        Struct struct = new Struct(schema);
        schema.fields().forEach(field -> {
            Object value = values.get(field.index());
            boolean text = value != null && field.schema().type() == Schema.Type.STRING;
            struct.put(field, text ? value.toString() : value);
        });
        return struct;
    }
}
