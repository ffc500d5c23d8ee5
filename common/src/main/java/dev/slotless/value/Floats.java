package dev.slotless.value;

import dev.slotless.value.ColumnCodec.Encoded;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;

/** Floating-point numbers, and points, which are pairs of them. */
final class Floats {
    private static final int WKB_POINT_BYTES = 21;
    private static final byte WKB_LITTLE_ENDIAN = 1;
    private static final int WKB_POINT = 1;

    private Floats() {}

    static Mapping real() {
        return new Mapping(SchemaBuilder.float32(), "0", (schema, text) -> {
            float value = Float.parseFloat(text);
            return new Encoded(value, survivesJson(value));
        });
    }

    static Mapping doublePrecision() {
        return new Mapping(SchemaBuilder.float64(), "0", (schema, text) -> {
            double value = Double.parseDouble(text);
            return new Encoded(value, survivesJson(value));
        });
    }

    static Mapping point() {
        SchemaBuilder schema = Logical.schema(Schema.Type.STRUCT, Logical.POINT)
                .doc("Geometry (POINT)")
                .field("x", Schema.FLOAT64_SCHEMA)
                .field("y", Schema.FLOAT64_SCHEMA)
                .field("wkb", Schema.OPTIONAL_BYTES_SCHEMA)
                .field("srid", Schema.OPTIONAL_INT32_SCHEMA);
        return new Mapping(schema, "(0,0)", Floats::encodePoint);
    }

    static String pointText(Struct point) {
        return "(" + (Double) point.getWithoutDefault("x") + "," + (Double) point.getWithoutDefault("y") + ")";
    }

    private static Encoded encodePoint(Schema schema, String text) {
        TextScanner in = new TextScanner(text);
        in.expect('(');
        double x = Double.parseDouble(in.until(',', ')'));
        in.expect(',');
        double y = Double.parseDouble(in.until(',', ')'));
        in.expect(')');
        in.expectEnd();
        byte[] wkb = ByteBuffer.allocate(WKB_POINT_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(WKB_LITTLE_ENDIAN)
                .putInt(WKB_POINT)
                .putDouble(x)
                .putDouble(y)
                .array();
        Struct point = new Struct(schema).put("x", x).put("y", y).put("wkb", wkb);
        return new Encoded(point, survivesJson(x) && survivesJson(y));
    }

    /** JsonConverter reads NaN, the infinities and -0 back as 0. */
    private static boolean survivesJson(double value) {
        return Double.isFinite(value) && Double.compare(value, -0.0) != 0;
    }
}
