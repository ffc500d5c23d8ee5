package dev.slotless.value;

import dev.slotless.value.ColumnCodec.Encoded;
import java.util.Optional;
import org.apache.kafka.connect.data.ConnectSchema;

/** Codecs by their type's name. */
final class Codecs {
    private Codecs() {}

    static PgType type(String name, int typmod) {
        return new PgType.Named(name, !name.equals("hstore"), typmod);
    }

    static ColumnCodec of(String name) {
        return of(name, -1);
    }

    static ColumnCodec of(String name, int typmod) {
        return ColumnCodec.of(type(name, typmod), false, DecimalMode.PRECISE);
    }

    static int numeric(int precision, int scale) {
        return (precision << 16 | scale) + 4;
    }

    /** Whatever the text, the value must be one that a converter takes. */
    static Encoded encode(ColumnCodec codec, String text) {
        Encoded encoded = codec.encode(text);
        ConnectSchema.validateValue(codec.schema(), encoded.value());
        return encoded;
    }

    /** What the sink would write, or nothing where the codec has the original text travel beside the value. */
    static Optional<String> roundTrip(ColumnCodec codec, String text) {
        Encoded encoded = encode(codec, text);
        return encoded.exact() ? Optional.of(PgText.of(codec.schema(), encoded.value())) : Optional.empty();
    }
}
