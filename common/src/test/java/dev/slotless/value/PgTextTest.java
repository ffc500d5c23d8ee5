package dev.slotless.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.errors.DataException;
import org.junit.jupiter.api.Test;

/** What only other producers write. Slotless's own values are checked against PostgreSQL in the integration tests. */
class PgTextTest {

    @Test
    void readsConnectsOwnTemporalTypesInUtc() {
        assertThat(PgText.of(Date.SCHEMA, Date.toLogical(Date.SCHEMA, -1))).isEqualTo("1969-12-31");
        assertThat(PgText.of(Time.SCHEMA, Time.toLogical(Time.SCHEMA, 61_500))).isEqualTo("00:01:01.500000");
        assertThat(PgText.of(Timestamp.SCHEMA, Timestamp.toLogical(Timestamp.SCHEMA, -1)))
                .isEqualTo("1969-12-31 23:59:59.999000+00");
    }

    @Test
    void readsAByteBufferWithoutUsingItUp() {
        ByteBuffer buffer = ByteBuffer.wrap(new byte[] {9, 0, -1, 9}, 1, 2);

        assertThat(PgText.of(Schema.BYTES_SCHEMA, buffer)).isEqualTo("\\x00ff");
        assertThat(buffer.remaining()).isEqualTo(2);
    }

    @Test
    void anUnknownLogicalTypeIsReadAsItsBaseType() {
        assertThat(PgText.of(SchemaBuilder.int32().name("com.example.Year").build(), 2024))
                .isEqualTo("2024");
    }

    @Test
    void aValueThatDoesNotFitIsRefusedWithoutBeingQuoted() {
        assertThatThrownBy(() -> PgText.of(Logical.string(Logical.ZONED_TIMESTAMP), "+2024-77-01T00:00:00Z"))
                .isInstanceOf(DataException.class)
                .hasMessageContaining(Logical.ZONED_TIMESTAMP)
                .hasMessageNotContaining("77")
                .hasNoCause();
    }

    @Test
    void anUnknownStructIsRefused() {
        Schema struct = SchemaBuilder.struct().build();

        assertThatThrownBy(() -> PgText.of(struct, new Struct(struct)))
                .isInstanceOf(DataException.class)
                .hasMessageContaining("struct has no PostgreSQL form");
    }
}
