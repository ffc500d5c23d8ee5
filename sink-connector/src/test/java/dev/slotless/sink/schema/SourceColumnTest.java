package dev.slotless.sink.schema;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.record.TableDescription;
import dev.slotless.record.TableDescription.Column;
import java.util.List;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.junit.jupiter.api.Test;

class SourceColumnTest {
    private static final TableDescription TABLE = new TableDescription(
            1, List.of(new Column(1, "id", "uuid"), new Column(2, "a b", "name"), new Column(4, "9_z", "inet")));

    private static List<String> columns(String... fields) {
        SchemaBuilder row = SchemaBuilder.struct();
        List.of(fields).forEach(field -> row.field(field, Schema.STRING_SCHEMA));
        return SourceColumn.of(row.build(), TABLE).stream()
                .map(column -> column.number() + ":" + column.name() + ":" + column.type())
                .toList();
    }

    @Test
    void adjustedFieldsFindTheirColumns() {
        assertThat(columns("id", "a_b", "_9_z")).containsExactly("1:id:uuid", "2:a b:name", "4:9_z:inet");
        assertThat(columns("id", "a_u0020b", "_u0039_u005fz")).containsExactly("1:id:uuid", "2:a b:name", "4:9_z:inet");
    }

    @Test
    void aFieldThatATransformAddedDoesNotTakeThePlaceOfOneThatItDropped() {
        assertThat(columns("9_z", "extra", "id")).containsExactly("4:9_z:inet", "0:extra:text", "1:id:uuid");
    }
}
