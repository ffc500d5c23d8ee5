package dev.slotless.it.value;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.it.harness.TopicRecord;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Each column of {@code alltypes} against Debezium's records. {@code docs/types.md} explains the differences. */
class DebeziumTypesIT {
    private static final ObjectMapper JSON =
            new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);
    private static final List<String> LEFT_OUT_BY_DEBEZIUM = List.of("c_comp", "c_mr_int");

    @AutoClose
    private static final TestPipeline pipeline = TestPipeline.inProcess();

    private static JsonNode debezium;
    private static List<TopicRecord> records;

    @BeforeAll
    static void snapshot() throws IOException {
        debezium = JSON.readTree(AllTypes.AS_DEBEZIUM_WROTE_IT);
        pipeline.source().execute(AllTypes.SCHEMA, AllTypes.ROWS);
        pipeline.startSource();
        records = pipeline.awaitRecords(
                pipeline.topic("alltypes"), debezium.get("rows").size());
    }

    @Test
    void schemasDifferOnlyInAddedColumnsAndOptionalEnumElements() {
        Map<String, JsonNode> theirs = byName(debezium.get("fields").deepCopy());
        Map<String, JsonNode> ours = byName(
                byName(records.get(0).valueSchema().get("fields")).get("after").get("fields"));

        for (String column : LEFT_OUT_BY_DEBEZIUM) {
            assertThat(ours.remove(column).get("type").asText()).isEqualTo("string");
        }
        ((ObjectNode) theirs.get("c_a_enum").get("items")).put("optional", true);
        assertThat(ours).containsExactlyEntriesOf(theirs);
    }

    @Test
    void valuesDifferOnlyWhereDebeziumLosesData() {
        Map<String, String> different = new LinkedHashMap<>();
        for (int row = 0; row < records.size(); row++) {
            JsonNode ours = records.get(row).after();
            for (Map.Entry<String, JsonNode> theirs :
                    debezium.get("rows").get(row).properties()) {
                JsonNode value = ours.path(theirs.getKey());
                if (!value.equals(theirs.getValue())) {
                    different.put(ours.get("id") + " " + theirs.getKey(), value.toString());
                }
            }
        }

        assertThat(different)
                .containsExactly(
                        entry(
                                "1 c_num",
                                "{\"scale\":7,\"value\":\"AO3E5X5mnrUtOo5ufJ9LRA==\"}"), // keeps its trailing zeros
                        entry("3 c_a_int", "[1,2,3,4]"),
                        entry("3 c_a_txt", "[\"a\",\"b\",\"c\",\"d\"]"));
    }

    @Test
    void onlyValuesThatTheirFieldCannotHoldCarryExactText() {
        List<String> exact = new ArrayList<>();
        records.get(0)
                .source()
                .get("exact")
                .properties()
                .forEach(field ->
                        exact.add(field.getKey() + " " + field.getValue().asText()));

        assertThat(exact)
                .containsExactlyInAnyOrder(
                        "after.c_ttz 12:34:56.123456+05:30",
                        "after.c_iv 1 year 2 mons 3 days 04:05:06.789",
                        "after.c_vbit 00101");
        assertThat(records.get(4).source().get("exact").isNull()).isTrue();
    }

    private static Map<String, JsonNode> byName(JsonNode fields) {
        Map<String, JsonNode> byName = new LinkedHashMap<>();
        fields.forEach(field -> byName.put(field.get("field").asText(), field));
        return byName;
    }
}
