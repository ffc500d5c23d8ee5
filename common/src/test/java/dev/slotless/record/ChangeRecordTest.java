package dev.slotless.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.ConnectSchema;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.junit.jupiter.api.Test;

class ChangeRecordTest {
    private static final Struct ROW = struct(Map.of("id", "private value"));

    @Test
    void readsEveryPartOfAnEnvelope() {
        Position position = new Position(1, 2, 3, 4, 5);
        Struct source = struct(Map.of(
                "db", "shop",
                "schema", "public",
                "table", "t",
                "ts_ms", 1000L,
                "stream", "s",
                "sequence", position.toString(),
                "marks", "tx_end",
                "generation", 7L,
                "exact", Map.of("after.id", "NaN")));

        ChangeRecord change =
                ChangeRecord.of(ROW, struct(Map.of("op", "u", "before", ROW, "after", ROW, "source", source)));

        assertThat(change)
                .isEqualTo(new ChangeRecord(
                        Operation.UPDATE,
                        ROW,
                        new ChangeRecord.Image(ROW, Map.of()),
                        new ChangeRecord.Image(ROW, Map.of("id", "NaN")),
                        "shop",
                        "public",
                        "t",
                        Instant.ofEpochSecond(1),
                        new ChangeRecord.Sequence("s", position),
                        Set.of(Mark.TRANSACTION_END),
                        7L))
                .hasToString("UPDATE of public.t");
    }

    @Test
    void aKeyWithoutASchemaIsTakenFromTheRow() {
        Struct value = envelope("c", Map.of("table", "t"));

        assertThat(ChangeRecord.of(Map.of("id", "private value"), value).key()).isEqualTo(ROW);
        assertThatThrownBy(() -> ChangeRecord.of(Map.of("other", 1L), value))
                .hasMessageContaining("'other', which its row lacks");
    }

    @Test
    void refusesWhatIsNoChangeWithARemedy() {
        assertRefused(Map.of("op", "c", "after", Map.of(), "source", Map.of("table", "t")), "schemas enabled");
        assertRefused(Map.of("schema", Map.of(), "payload", Map.of()), "value.converter.schemas.enable=true");
        assertRefused("private value", "Set value.converter");
        assertRefused(ROW, "no field 'source'");
        assertRefused(envelope("m", Map.of("table", "t")), "op is none of");
        assertRefused(envelope("c", Map.of("table", 1)), "'table' is no String");
        assertRefused(envelope("c", Map.of("table", "t", "stream", "s", "sequence", "[]")), "sequence is damaged");
        assertThatThrownBy(() ->
                        ChangeRecord.of(null, envelope("c", Map.of("format", Envelope.Source.CURRENT_FORMAT + 1))))
                .as("no dead letter: the reader is at fault")
                .isNotInstanceOf(DataException.class)
                .hasMessageContaining("Upgrade");
    }

    @Test
    void theJsonFormHasExactValuesAndNeedsNoSchema() {
        Struct source = struct(Map.of(
                "db",
                "shop",
                "schema",
                "public",
                "table",
                "t",
                "ts_ms",
                1000L,
                "stream",
                "s",
                "sequence",
                new Position(1, 2, 3, 4, 5).toString(),
                "exact",
                Map.of("after.x", "NaN")));
        Schema row = SchemaBuilder.struct()
                .field("id", Schema.INT32_SCHEMA)
                .field("x", Schema.FLOAT64_SCHEMA)
                .field("day", SchemaBuilder.int32().name("io.debezium.time.Date"))
                .field("note", SchemaBuilder.string().optional().defaultValue("none"))
                .build();
        Struct after = new Struct(row).put("id", 7).put("x", 0.0).put("day", 19782);

        ChangeRecord change =
                ChangeRecord.of(struct(Map.of("id", 7)), struct(Map.of("op", "c", "after", after, "source", source)));

        assertThat(change.toJson()).isEqualTo("""
                {"operation":"CREATE","database":"shop","schema":"public","table":"t",\
                "timestamp":"1970-01-01T00:00:01Z","sequence":{"stream":"s","position":["1","2","3","4","5"]},\
                "key":{"id":7},"before":null,"after":{"id":7,"x":"NaN","day":"2024-02-29","note":null}}""");
    }

    @Test
    void anOmittedValueIsNeverPassedOffAsData() {
        Map<String, Object> row = Map.of("id", 7, "body", "placeholder", "title", "placeholder");
        Map<String, Object> source = Map.of("table", "t", "format", 2, "omitted", List.of("body"));
        Struct value = struct(Map.of("op", "u", "before", struct(row), "after", struct(row), "source", struct(source)));

        ChangeRecord change = ChangeRecord.of(null, value);

        assertThat(change.after().omitted()).containsExactly("body");
        assertThat(change.after().text("title")).isEqualTo("placeholder");
        assertThatThrownBy(() -> change.before().text("body")).hasMessageContaining("omits the unchanged value");
        assertThat(change.toJson())
                .endsWith(",\"omitted\":[\"body\"]}")
                .containsOnlyOnce("body")
                .contains("title");

        ChangeRecord.of(null, Map.of("op", "u", "after", row, "source", source), (fields, unread) -> {
            assertThat(unread).containsExactly("body");
            return ROW;
        });
        assertRefused(envelope("u", source), "'body', which its row lacks");
    }

    @Test
    void onlyWhatASourcePublishesBesideItsChangesIsPassedOver() {
        for (Map<String, Object> notice : List.<Map<String, Object>>of(
                Map.of("ts_ms", 1L),
                Map.of("status", "END", "id", "7", "event_count", 1L, "data_collections", "", "ts_ms", 1L),
                Map.of("source", ROW, "databaseName", "shop", "ddl", "DROP TABLE t"),
                Map.of("source", ROW, "op", "m", "message", ROW))) {
            assertThat(ChangeRecord.isChange(notice)).isFalse();
            assertThat(ChangeRecord.isChange(struct(notice))).isFalse();
        }
        assertThat(ChangeRecord.isChange(null)).isFalse();
        assertThat(List.of(
                        "text",
                        Map.of(),
                        Map.of("ts_ms", 1L, "id", 1L),
                        Map.of("status", "END", "id", 1L),
                        envelope("m", Map.of("table", "t")),
                        envelope("x", Map.of("table", "t"))))
                .allMatch(ChangeRecord::isChange);
    }

    private static void assertRefused(Object value, String message) {
        assertThatThrownBy(() -> ChangeRecord.of(null, value))
                .isInstanceOf(DataException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("private value");
    }

    private static Struct envelope(String op, Map<String, Object> source) {
        return struct(Map.of("op", op, "after", ROW, "source", struct(source)));
    }

    private static Struct struct(Map<String, Object> values) {
        SchemaBuilder schema = SchemaBuilder.struct();
        values.forEach((name, value) -> schema.field(name, schemaOf(value)));
        Struct struct = new Struct(schema.build());
        values.forEach(struct::put);
        return struct;
    }

    private static Schema schemaOf(Object value) {
        if (value instanceof Struct struct) {
            return struct.schema();
        }
        if (value instanceof List) {
            return SchemaBuilder.array(Schema.STRING_SCHEMA).build();
        }
        return value instanceof Map
                ? SchemaBuilder.map(Schema.STRING_SCHEMA, Schema.STRING_SCHEMA).build()
                : new ConnectSchema(ConnectSchema.schemaType(value.getClass()));
    }
}
