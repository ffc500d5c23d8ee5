package dev.slotless.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.code_intelligence.jazzer.mutation.annotation.NotNull;
import dev.slotless.value.ColumnCodec.Encoded;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The sink's side, where anybody may have written the record and its schema. */
class PgTextFuzzTest {
    private static final List<ColumnCodec> COUNTS =
            List.of(Codecs.of("timestamp"), Codecs.of("timestamp", 3), Codecs.of("interval"));
    private static final ColumnCodec DATE = Codecs.of("date");
    private static final Schema VARIABLE_SCALE = Codecs.of("numeric").schema();
    private static final Schema GEOMETRY = SchemaBuilder.struct()
            .name("io.debezium.data.geometry.Geometry")
            .field("wkb", Schema.BYTES_SCHEMA)
            .field("extensions", SchemaBuilder.map(Schema.STRING_SCHEMA, Schema.STRING_SCHEMA))
            .build();

    static Stream<Arguments> seeds() {
        HexFormat hex = HexFormat.of();
        return Stream.of(
                arguments(1_709_210_096_123_456L, 2, hex.parseHex("04d2")),
                arguments(Long.MIN_VALUE + 1, -999_999_999, hex.parseHex("01")),
                arguments(-719_529L, Integer.MAX_VALUE - 1, hex.parseHex("ff")),
                arguments(0L, 16_383, hex.parseHex("000000000200000001" + "3ff0000000000000" + "4000000000000000")),
                arguments(0L, 0, hex.parseHex("00000000027fffffff")));
    }

    @MethodSource("seeds")
    @FuzzTest
    void aValueIsWrittenAsItIsOrRefused(long count, int size, byte @NotNull [] bytes) {
        for (ColumnCodec codec : COUNTS) {
            Encoded back = codec.encode(PgText.of(codec.schema(), count));
            if (back.exact() || Math.abs(count / 2) < 100_000_000_000_000_000L) {
                assertThat(back).isEqualTo(new Encoded(count, true));
            }
        }
        int day = (int) (count % 2_146_000_000);
        assertThat(DATE.encode(PgText.of(DATE.schema(), day))).isEqualTo(new Encoded(day, true));

        if (bytes.length > 0) {
            decimal(size, bytes);
        }
        // The longest bit strings are too large to write out for each input.
        if (size < 5_000 || size > Bits.MAX_LENGTH) {
            bits(size, bytes);
        }
        path(bytes);
    }

    private static void decimal(int scale, byte[] unscaled) {
        BigDecimal value = new BigDecimal(new BigInteger(unscaled), scale);
        Optional<String> text = written(
                VARIABLE_SCALE, new Struct(VARIABLE_SCALE).put("scale", scale).put("value", unscaled));
        assertThat(written(Decimal.schema(scale), value)).isEqualTo(text);
        if (scale <= 16_383 && (long) value.precision() - scale <= 131_072) {
            assertThat(text).contains(value.toPlainString());
        } else {
            assertThat(text).isEmpty();
        }
    }

    private static void bits(int length, byte[] littleEndian) {
        Schema schema = SchemaBuilder.bytes().name(Logical.BITS).parameter("length", "" + length);
        BigInteger number = BigInteger.ZERO;
        for (int i = littleEndian.length - 1; i >= 0; i--) {
            number = number.shiftLeft(8).add(BigInteger.valueOf(littleEndian[i] & 0xFF));
        }
        Optional<String> text = written(schema, littleEndian);
        assertThat(text.isEmpty()).isEqualTo(length > Bits.MAX_LENGTH && length != Integer.MAX_VALUE);
        if (text.isPresent()) {
            assertThat(new BigInteger("0" + text.get(), 2)).isEqualTo(number);
        }
    }

    /** The coordinates are the doubles behind the type and its counts. */
    private static void path(byte[] wkb) {
        Struct path = new Struct(GEOMETRY).put("wkb", wkb).put("extensions", Map.of("type", "path"));
        written(GEOMETRY, path).ifPresent(text -> {
            ByteBuffer in = ByteBuffer.wrap(wkb).order(wkb[0] == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
            in.position(1 + Integer.BYTES * in.getInt(1));
            List<String> points = new ArrayList<>();
            while (in.remaining() >= 2 * Double.BYTES) {
                points.add("(" + in.getDouble() + "," + in.getDouble() + ")");
            }
            assertThat(text).isEqualTo("[" + String.join(",", points) + "]");
        });
    }

    private static Optional<String> written(Schema schema, Object value) {
        try {
            return Optional.of(PgText.of(schema, value));
        } catch (DataException refused) {
            return Optional.empty();
        }
    }
}
