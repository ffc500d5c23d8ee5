package dev.slotless.json;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;

/** Random settings, schemas, values and spoilt JSON. One seed always gives the same. */
final class Samples {
    private static final List<String> TEXTS =
            List.of("", "a", "null", "é€", "😀", "\"\\/\n\u001f\u007f", "schema", "\",\"payload\":", "x".repeat(9000));
    private static final List<String> ODD_JSON = List.of(
            "null",
            "true",
            "0",
            "-0",
            "-0.0",
            "007",
            "300",
            "1e0",
            "1.50",
            "1e400",
            "-1e-400",
            "1e99999999999",
            "4294967297",
            "18446744073709551617",
            "\"\"",
            "\"AQ==\"",
            "\"AQ\"",
            "\" AQID AQ== \"",
            "\"int8\"",
            "\"\\ud800\"",
            "\"" + Decimal.LOGICAL_NAME + "\"",
            "\"" + Date.LOGICAL_NAME + "\"",
            "[]",
            "[1]",
            "[[1,2]]",
            "[[1,2,3]]",
            "{}",
            "{\"a\":1,\"b\":2,\"a\":3}",
            "tru",
            "");

    private final Random random;

    Samples(long seed) {
        random = new Random(seed);
    }

    Map<String, Object> settings() {
        return new HashMap<>(Map.of(
                "schemas.enable", !oneIn(4),
                "decimal.format", pick(List.of("BASE64", "numeric")),
                "replace.null.with.default", oneIn(2)));
    }

    Schema schema(int depth) {
        SchemaBuilder schema = switch (random.nextInt(depth == 0 ? 13 : 26)) {
            case 0, 1, 2, 3, 4, 5, 6, 7, 8 ->
                SchemaBuilder.type(pick(Arrays.stream(Schema.Type.values())
                        .filter(Schema.Type::isPrimitive)
                        .toList()));
            case 9 -> Decimal.builder(random.nextInt(-2, 9));
            case 10 -> Date.builder();
            case 11 -> Time.builder();
            case 12 -> Timestamp.builder();
            case 13, 14, 15 -> SchemaBuilder.array(schema(depth - 1));
            case 16, 17 ->
                SchemaBuilder.map(oneIn(2) ? Schema.STRING_SCHEMA : Schema.OPTIONAL_STRING_SCHEMA, schema(depth - 1));
            case 18 -> SchemaBuilder.map(schema(depth - 1), schema(depth - 1));
            default -> struct(depth);
        };
        if (oneIn(2)) {
            schema.optional();
        }
        if (schema.name() == null && oneIn(3)) {
            schema.name(text()).version(random.nextInt()).doc(text());
        }
        if (oneIn(4)) {
            schema.parameter(text(), text()).parameter("p", text());
        }
        if (schema.type() != Schema.Type.STRUCT && oneIn(4)) {
            schema.defaultValue(value(schema.build(), false));
        }
        return schema.build();
    }

    private SchemaBuilder struct(int depth) {
        SchemaBuilder struct = SchemaBuilder.struct();
        for (int i = random.nextInt(6); i > 0; i--) {
            struct.field((oneIn(4) ? text() : "f") + i, schema(depth - 1));
        }
        return struct;
    }

    /** @param careless whether the value may be one that the schema does not allow */
    Object value(Schema schema, boolean careless) {
        if ((schema.isOptional() || careless) && oneIn(6)) {
            return null;
        }
        if (careless && oneIn(8)) {
            return oneIn(4) ? Thread.State.NEW : value(schema(1), false);
        }
        return switch (Kind.of(schema)) {
            case BOOLEAN -> oneIn(2);
            case INT8 -> (byte) whole();
            case INT16 -> (short) whole();
            case INT32 -> (int) whole();
            case INT64 -> whole();
            case FLOAT32 -> (float) fraction();
            case FLOAT64 -> fraction();
            case STRING, ANY -> text();
            case BYTES -> oneIn(3) ? ByteBuffer.wrap(text().getBytes(UTF_8)) : text().getBytes(UTF_8);
            case DECIMAL ->
                new BigDecimal(
                        BigInteger.valueOf(whole()).pow(random.nextInt(1, 4)),
                        Integer.parseInt(schema.parameters().get(Decimal.SCALE_FIELD)));
            case DATE -> Date.toLogical(schema, (int) whole());
            case TIME -> Time.toLogical(schema, random.nextInt(86_400_001));
            case TIMESTAMP -> Timestamp.toLogical(schema, whole());
            case ARRAY ->
                IntStream.range(0, random.nextInt(4))
                        .mapToObj(i -> value(schema.valueSchema(), careless))
                        .toList();
            case MAP -> {
                Map<Object, Object> map = new LinkedHashMap<>();
                for (int i = random.nextInt(4); i > 0; i--) {
                    map.put(value(schema.keySchema(), false), value(schema.valueSchema(), careless));
                }
                yield map;
            }
            case STRUCT -> {
                Struct struct = new Struct(schema);
                schema.fields().stream()
                        .filter(field -> !(careless && oneIn(8)))
                        .forEach(field -> struct.put(field, value(field.schema(), false)));
                yield struct;
            }
        };
    }

    /** The message with members reordered, dropped, repeated or replaced, and now and then cut or re-encoded. */
    byte[] spoilt(byte[] message) throws IOException {
        String text;
        try (JsonParser in = Jackson.DOCUMENT.createParser(message)) {
            in.nextToken();
            text = spoilt(in, pick(List.of(8, 40, 200)));
        }
        return switch (random.nextInt(20)) {
            case 0 -> text.getBytes(UTF_16BE);
            case 1 -> ("\ufeff" + text).getBytes(UTF_8);
            case 2 -> (text + pick(List.of("\n", "}", " 1", ",\"x\":1}"))).getBytes(UTF_8);
            case 3 -> text.substring(0, random.nextInt(text.length() + 1)).getBytes(UTF_8);
            default -> text.getBytes(UTF_8);
        };
    }

    private String spoilt(JsonParser in, int rarity) throws IOException {
        List<String> parts = new ArrayList<>();
        String json;
        if (in.hasToken(JsonToken.START_OBJECT)) {
            while (in.nextToken() != JsonToken.END_OBJECT) {
                String name = new String(Tree.write(in.currentName()), UTF_8) + (oneIn(9) ? " : " : ":");
                in.nextToken();
                String member = name + spoilt(in, rarity);
                if (oneIn(rarity)) {
                    parts.add((oneIn(2) ? name : "\"other\":") + pick(ODD_JSON));
                }
                if (!oneIn(rarity)) {
                    parts.add(member);
                }
            }
            if (oneIn(3)) {
                Collections.shuffle(parts, random);
            }
            json = "{" + String.join(",", parts) + "}";
        } else if (in.hasToken(JsonToken.START_ARRAY)) {
            while (in.nextToken() != JsonToken.END_ARRAY) {
                parts.add(spoilt(in, rarity));
            }
            json = "[" + String.join(", ", parts) + "]";
        } else {
            json = new String(Tree.write(Tree.read(in)), UTF_8);
        }
        return oneIn(rarity) ? pick(ODD_JSON) : json;
    }

    static List<String> oddJson() {
        return ODD_JSON;
    }

    private long whole() {
        return random.nextLong() >> random.nextInt(64);
    }

    private double fraction() {
        return switch (random.nextInt(8)) {
            case 0 -> pick(List.of(Double.NaN, Double.NEGATIVE_INFINITY, -0.0, Double.MIN_VALUE));
            case 1 -> Double.longBitsToDouble(random.nextLong());
            default -> whole() / 100.0;
        };
    }

    private String text() {
        return oneIn(8) ? pick(TEXTS) : pick(TEXTS.subList(0, TEXTS.size() - 1));
    }

    private boolean oneIn(int n) {
        return random.nextInt(n) == 0;
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
