package dev.slotless.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.junit.jupiter.api.Test;

class ColumnTextTest {
    @Test
    void aVectorTakesItsColumnsForm() {
        Schema vector = SchemaBuilder.array(Schema.FLOAT64_SCHEMA).name("io.debezium.data.DoubleVector");

        assertThat(ColumnText.of(vector, List.of(1.5, 2.0), "extensions.vector"))
                .isEqualTo("[1.5,2.0]");
        assertThat(ColumnText.of(vector, List.of(1.5, 2.0), "real[]")).isEqualTo("{\"1.5\",\"2.0\"}");
    }

    @Test
    void aGeometryKeepsItsByteOrderAndGainsItsSrid() {
        String coordinates = "3ff00000000000004000000000000000";
        Schema schema = Logical.schema(Schema.Type.STRUCT, Logical.GEOGRAPHY)
                .field("wkb", Schema.BYTES_SCHEMA)
                .field("srid", Schema.OPTIONAL_INT32_SCHEMA);
        Struct point = new Struct(schema)
                .put("wkb", HexFormat.of().parseHex("0000000001" + coordinates))
                .put("srid", 4326);

        assertThat(ColumnText.of(schema, point, "geography")).isEqualTo("0020000001000010e6" + coordinates);
        assertThat(ColumnText.of(schema, point, "bytea")).isEqualTo("\\x0000000001" + coordinates);
        assertThat(ColumnText.of(schema, point, "point")).isEqualTo("(1.0,2.0)");
    }

    @Test
    void anHstoreTakesAMapOrAFlatObject() {
        Schema map = SchemaBuilder.map(Schema.STRING_SCHEMA, Schema.STRING_SCHEMA);

        assertThat(ColumnText.of(map, Map.of("a\"", "b"), "hstore")).isEqualTo("\"a\\\"\"=>\"b\"");
        assertThatThrownBy(() -> ColumnText.of(Logical.string(Logical.JSON), "{\"a\":[1]}", "hstore"))
                .hasMessageContaining("flat JSON object");
    }

    @Test
    void thePlaceholderIsToldFromValuesThatResembleIt() {
        Placeholder placeholder = new Placeholder("ab");

        assertThat(List.of(
                        "ab",
                        new byte[] {97, 98},
                        List.of("ab"),
                        List.of(97L, 98L),
                        Map.of("ab", "ab"),
                        "{\"97\",\"98\"}"))
                .allMatch(placeholder::matches);
        assertThat(List.of(
                        "abc", "", new byte[] {97}, List.of("ab", "ab"), List.of(98, 97), List.of(), Map.of("ab", "c")))
                .noneMatch(placeholder::matches);
    }
}
