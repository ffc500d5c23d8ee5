package dev.slotless.value;

import dev.slotless.value.ColumnCodec.Encoded;
import java.util.BitSet;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.errors.DataException;

/** Bit strings. Debezium writes them as little-endian numbers, so only the schema knows about leading zeros. */
final class Bits {
    /** The largest n of {@code bit(n)}. */
    static final int MAX_LENGTH = 83_886_080;

    private static final String LENGTH = "length";
    private static final int UNBOUNDED = Integer.MAX_VALUE;

    private Bits() {}

    static Mapping mapping(int typmod) {
        if (typmod == 1) {
            return new Mapping(
                    SchemaBuilder.bool(),
                    "0",
                    (schema, text) -> new Encoded(parse(text).get(0), text.length() == 1));
        }
        int length = typmod < 0 ? UNBOUNDED : typmod;
        SchemaBuilder builder =
                Logical.schema(Schema.Type.BYTES, Logical.BITS).parameter(LENGTH, Integer.toString(length));
        return new Mapping(builder, "", (schema, text) -> {
            BitSet bits = parse(text);
            return new Encoded(bits.toByteArray(), text.length() == width(bits, length));
        });
    }

    static String text(Schema schema, byte[] bytes) {
        BitSet bits = BitSet.valueOf(bytes);
        String length = schema.parameters() == null ? null : schema.parameters().get(LENGTH);
        int declared = length == null ? UNBOUNDED : Integer.parseInt(length);
        if (declared > MAX_LENGTH && declared != UNBOUNDED) {
            throw new DataException("The schema's length is " + declared + ", and a column can declare at most "
                    + MAX_LENGTH + " bits");
        }
        StringBuilder out = new StringBuilder();
        for (int bit = width(bits, declared) - 1; bit >= 0; bit--) {
            out.append(bits.get(bit) ? '1' : '0');
        }
        return out.toString();
    }

    private static int width(BitSet bits, int length) {
        return length == UNBOUNDED ? bits.length() : Math.max(length, bits.length());
    }

    private static BitSet parse(String text) {
        BitSet bits = new BitSet(text.length());
        for (int i = 0; i < text.length(); i++) {
            switch (text.charAt(i)) {
                case '1' -> bits.set(text.length() - 1 - i);
                case '0' -> {}
                default -> throw new IllegalArgumentException("not a bit string");
            }
        }
        return bits;
    }
}
