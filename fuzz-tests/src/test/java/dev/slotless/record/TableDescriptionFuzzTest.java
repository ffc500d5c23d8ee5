package dev.slotless.record;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.code_intelligence.jazzer.mutation.annotation.NotNull;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.errors.DataException;
import org.junit.jupiter.params.provider.ValueSource;

class TableDescriptionFuzzTest {
    @ValueSource(
            strings = {
                "{\"relation\":16384,\"columns\":[[1,\"id\",\"integer\"],[3,\"a\\\"b\",\"numeric(10,2)\",\"later\"]]}",
                "{\"relation\":1,\"columns\":[[4294967297,\"id\",\"integer\"]]}",
                "{\"relation\":1e999999999,\"columns\":[]}"
            })
    @FuzzTest
    void aDescriptionHasWhatItsTextSays(@NotNull String text) {
        TableDescription description;
        try {
            description = read(text);
        } catch (DataException refused) {
            assertThat(refused).hasMessageContaining("slotless.table is damaged");
            return;
        }
        Map<?, ?> json = (Map<?, ?>) Json.read(text);
        List<?> columns = ((List<?>) json.get("columns"))
                .stream().map(column -> ((List<?>) column).subList(0, 3)).toList();
        assertThat(Json.read(description.toJson()))
                .isEqualTo(Map.of("relation", json.get("relation"), "columns", columns));
        assertThat(read(description.toJson())).isEqualTo(description);
    }

    private static TableDescription read(String text) {
        return TableDescription.of(SchemaBuilder.struct().parameter(TableDescription.PARAMETER, text))
                .orElseThrow();
    }
}
