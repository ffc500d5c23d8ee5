package dev.slotless.it.sink;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.Map;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.junit.jupiter.api.Test;

/** Schema evolution for records that, like Debezium's, do not describe their table. */
class UndescribedRecordsIT extends SinkTestBase {

    @Test
    void columnsGetTheirTypesFromTheFieldsSchemas() {
        destination.execute("CREATE TABLE narrow (id smallint PRIMARY KEY, gone text NOT NULL)");
        SchemaBuilder row = SchemaBuilder.struct()
                .field("id", Schema.INT64_SCHEMA)
                .field(
                        "day",
                        SchemaBuilder.int32().name("io.debezium.time.Date").build())
                .field(
                        "price",
                        Decimal.builder(2)
                                .parameter("connect.decimal.precision", "7")
                                .build());
        new Feed(pipeline, "t", 1, 1, row).create(1L, 19782, new BigDecimal("1.50"));
        new Feed(pipeline, "narrow", 1, 1, row).create(70_000L, 0, new BigDecimal("2.00"));

        pipeline.startSink(Map.of("schema.evolution", "full"));

        pipeline.awaitRows("TABLE t", "1|2024-02-29|1.50");
        pipeline.awaitRows("TABLE narrow", "70000|NULL|1970-01-01|2.00");
        assertThat(
                        destination.rows(
                                "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum"))
                .containsExactly("bigint", "date", "numeric(7,2)");
    }
}
