package dev.slotless.value;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.Map;
import java.util.StringJoiner;
import org.apache.kafka.connect.data.Struct;

/** Debezium's geometry structs. Most hold well-known binary (WKB): a byte order, a type, and then coordinates. */
final class Geometries {
    private static final int HEADER_BYTES = 5;
    private static final int HAS_SRID = 0x2000_0000;
    private static final int POINT = 1;
    private static final int LINE_STRING = 2;
    private static final int POLYGON = 3;

    private Geometries() {}

    /** PostgreSQL's own form if the value came from one of its geometric types, and otherwise PostGIS's. */
    static String text(Struct geometry) {
        if (geometry.schema().field("extensions") != null
                && geometry.getWithoutDefault("extensions") instanceof Map<?, ?> extensions
                && extensions.get("type") instanceof String type) {
            return builtInText(geometry, type, "true".equals(extensions.get("closed")));
        }
        return extendedWkb(geometry);
    }

    /** In hex, with the SRID behind the type. */
    static String extendedWkb(Struct geometry) {
        ByteBuffer in = open(geometry);
        int type = in.getInt();
        if (!(geometry.getWithoutDefault("srid") instanceof Integer srid) || (type & HAS_SRID) != 0) {
            return HexFormat.of().formatHex(PgText.bytes(in.rewind()));
        }
        ByteBuffer out = ByteBuffer.allocate(in.limit() + Integer.BYTES).order(in.order());
        out.put(in.get(0)).putInt(type | HAS_SRID).putInt(srid).put(in.position(HEADER_BYTES));
        return HexFormat.of().formatHex(out.array());
    }

    static String builtInText(Struct geometry, String type, boolean closed) {
        double[][] points = points(open(geometry));
        return switch (type) {
            case "point" -> point(points[0]);
            // A ring of the four corners, of which every other one is opposite.
            case "box" -> point(points[0]) + "," + point(points[2]);
            // A ring repeats its first point.
            case "polygon" -> list(points, points.length - 1, "(", ")");
            default -> closed ? list(points, points.length, "(", ")") : list(points, points.length, "[", "]");
        };
    }

    static String circleText(Struct circle) {
        return "<" + Floats.pointText((Struct) circle.getWithoutDefault("center")) + ","
                + circle.getWithoutDefault("radius") + ">";
    }

    static String lineText(Struct line) {
        return "{" + line.getWithoutDefault("a") + "," + line.getWithoutDefault("b") + "," + line.getWithoutDefault("c")
                + "}";
    }

    private static ByteBuffer open(Struct geometry) {
        ByteBuffer in = ByteBuffer.wrap(PgText.bytes(geometry.getWithoutDefault("wkb")));
        return in.order(in.get() == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
    }

    private static double[][] points(ByteBuffer in) {
        int type = in.getInt();
        if (type != POINT && type != LINE_STRING && !(type == POLYGON && in.getInt() == 1)) {
            throw new IllegalArgumentException("not a point, a line or a polygon without holes");
        }
        int count = type == POINT ? 1 : in.getInt();
        if (count != in.remaining() / (2 * Double.BYTES)) {
            throw new IllegalArgumentException("not WKB");
        }
        double[][] points = new double[count][];
        for (int i = 0; i < count; i++) {
            points[i] = new double[] {in.getDouble(), in.getDouble()};
        }
        return points;
    }

    private static String list(double[][] points, int count, String open, String close) {
        StringJoiner out = new StringJoiner(",", open, close);
        for (int i = 0; i < count; i++) {
            out.add(point(points[i]));
        }
        return out.toString();
    }

    private static String point(double[] point) {
        return "(" + point[0] + "," + point[1] + ")";
    }
}
