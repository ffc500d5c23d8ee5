package dev.slotless.it.value;

import static net.jqwik.api.Arbitraries.integers;
import static net.jqwik.api.Arbitraries.longs;
import static net.jqwik.api.Arbitraries.oneOf;
import static net.jqwik.api.Arbitraries.strings;
import static net.jqwik.api.Combinators.combine;

import dev.slotless.it.harness.Stack;
import dev.slotless.record.Json;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;

/** Random input text for PostgreSQL's scalar types, rich in the values that formats and converters get wrong. */
final class Literals {
    static final List<String> ENUM_LABELS = List.of("plain", "a,b", "NULL", "", "{\"\\}");

    private Literals() {}

    /** By type, as it is written in DDL. */
    static Map<String, Arbitrary<String>> byType() {
        Map<String, Arbitrary<String>> types = new LinkedHashMap<>();
        addNumbers(types);
        addTimes(types);
        addStrings(types);
        addGeometry(types);
        types.put("boolean", pick("t", "f"));
        types.put("bytea", hex(0, 20).map(digits -> "\\x" + digits));
        types.put("uuid", hex(16, 16));
        types.put("macaddr", hex(6, 6));
        types.put("macaddr8", hex(8, 8));
        types.put("inet", pick("192.0.2.1", "192.0.2.1/24", "2001:db8::1", "::ffff:192.0.2.1/120"));
        types.put("cidr", pick("192.0.2.0/24", "192.0.2.1/32", "2001:db8::/32"));
        types.put("bit(1)", bits(1, 1));
        types.put("bit(11)", bits(11, 11));
        types.put("varbit(1)", bits(0, 1));
        types.put("varbit(9)", bits(0, 9));
        types.put("varbit", bits(0, 70));
        types.put("pg_lsn", pick("0/0", "16/B374D848", "FFFFFFFF/FFFFFFFF"));
        types.put("pg_snapshot", pick("10:20:10,14,15", "3:3:"));
        types.put("tid", pick("(0,1)", "(4294967295,65535)"));
        types.put("int2vector", pick("1", "1 -2 3"));
        types.put("oidvector", pick("1", "23 25"));
        types.put("regtype", pick("integer", "timestamptz", "text[]"));
        return types;
    }

    private static void addNumbers(Map<String, Arbitrary<String>> types) {
        types.put("smallint", Arbitraries.shorts().map(String::valueOf));
        types.put("integer", integers().map(String::valueOf));
        types.put("bigint", longs().map(String::valueOf));
        for (String type : List.of("oid", "xid", "xid8")) {
            types.put(type, longs().between(0, 0xFFFF_FFFFL).map(String::valueOf));
        }
        Arbitrary<String> anyReal =
                Arbitraries.randomValue(random -> Float.toString(Float.intBitsToFloat(random.nextInt())));
        types.put("real", oneOf(anyReal, pick("NaN", "Infinity", "-Infinity", "-0", "1e-45", "7.038531e-26", "0.1")));
        types.put("double precision", doubles());
        Arbitrary<String> anyScale = integers().between(-5, 45).flatMap(scale -> decimals(40, scale));
        Arbitrary<String> endless = Stack.postgresVersion() >= 14 ? pick("Infinity", "-Infinity") : anyScale;
        types.put("numeric", oneOf(anyScale, endless, pick("0.000", "1.50", "1e-300", "1e300")));
        types.put("numeric(10,2)", decimals(10, 2));
        types.put("numeric(30)", decimals(30, 0));
        if (Stack.postgresVersion() >= 15) {
            types.put("numeric(3,-2)", decimals(3, -2));
            types.put("numeric(2,9)", decimals(2, 9));
        }
        types.put("money", longs().map(cents -> BigDecimal.valueOf(cents, 2).toPlainString()));
    }

    private static void addTimes(Map<String, Arbitrary<String>> types) {
        types.put("date", oneOf(moments(Arbitraries.just("")), pick("4714-11-24 BC", "5874897-12-31")));
        Arbitrary<String> rim =
                pick("4714-11-24 00:00:00+00 BC", "294276-12-31 23:59:59+00", "294247-01-10 04:00:54.775807");
        Arbitrary<String> zoned = combine(clocks(), offsets()).as(String::concat);
        for (String precision : List.of("", "(0)", "(3)", "(4)")) {
            types.put("time" + precision, clocks());
            types.put("timestamp" + precision, oneOf(moments(clocks()), rim));
        }
        types.put("timetz", zoned);
        types.put("timestamptz", oneOf(moments(zoned), rim));
        types.put("timestamptz(2)", moments(zoned));
        Arbitrary<Integer> count = oneOf(Arbitraries.just(0), integers().between(-40, 40), integers());
        Arbitrary<String> intervals = combine(count, count, longs().between(-1L << 62, 1L << 62))
                .as((months, days, micros) -> months + " mons " + days + " days " + clockFields(micros));
        Arbitrary<String> endless = Stack.postgresVersion() >= 17 ? pick("infinity", "-infinity") : intervals;
        String longest = Stack.postgresVersion() >= 15 ? "2562047788:00:54" : "2147483647:00:54";
        types.put("interval", oneOf(intervals, intervals, endless, pick("-00:00:00.000001", longest)));
        types.put("interval minute to second(2)", intervals);
        types.put("interval year", intervals);
    }

    private static void addStrings(Map<String, Arbitrary<String>> types) {
        for (String type : List.of("text", "varchar(12)", "char(7)", "name", "\"char\"", "citext")) {
            types.put(type, texts());
        }
        types.put("label", Arbitraries.of(ENUM_LABELS));
        Arbitrary<String> json =
                oneOf(texts().map(Json::write), pick("null", "{\"b\": 1.0,  \"a\": [null], \"b\": 1e2}"));
        types.put("jsonb", json);
        types.put("json", oneOf(json, pick("\"\\u0000\"", " -0 ")));
        types.put("jsonpath", pick("$", "strict $.a[*] ? (@ > 1.0)", "$.\"a \\\"b\""));
        types.put("xml", pick("", "<a b=\"1\">&amp; é</a>", "text <b/> and more"));
        types.put("tsvector", pick("", "a:1A b:2,3", "'it''s' 'a\\\\b'"));
        types.put("tsquery", pick("a & !b", "'it''s':* <2> c"));
        types.put("ltree", pick("", "top", "top.science.a_1"));
        Arbitrary<String> quoted =
                texts().map(text -> '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"');
        Arbitrary<String> pair = combine(quoted, oneOf(quoted, pick("NULL"))).as((key, value) -> key + "=>" + value);
        types.put("hstore", pair.list().ofMaxSize(3).map(pairs -> String.join(",", pairs)));
    }

    private static void addGeometry(Map<String, Arbitrary<String>> types) {
        types.put("point", combine(doubles(), doubles()).as((x, y) -> "(" + x + "," + y + ")"));
        Arbitrary<Double> third = integers().between(-1000, 1000).map(n -> n / 3.0);
        Arbitrary<String> point = combine(third, third).as((x, y) -> "(" + x + "," + y + ")");
        for (String type : List.of("lseg", "box", "path", "polygon", "cube")) {
            types.put(type, combine(point, point).as((a, b) -> a + "," + b));
        }
        types.put("circle", point.map(centre -> "<" + centre + ",0.1>"));
        types.put("line", third.map(c -> "{1,-1," + c + "}"));
    }

    /**
     * A DateStyle to set within a block. The driver hangs up when it learns of one other than ISO, and before 14 the
     * server reports it at once, so that only the order of the fields can be odd there.
     */
    static String dayFirst(String style) {
        return (Stack.postgresVersion() >= 14 ? style : "ISO") + ", DMY";
    }

    static Arbitrary<String> texts() {
        Arbitrary<String> punctuation =
                strings().withChars("a ,;\"'\\{}()[]=>\t\r\n").ofMaxLength(6);
        Arbitrary<String> unicode = strings().withCharRange('\u0001', '\ud7ff').ofMaxLength(6);
        return oneOf(punctuation, unicode, pick("", "NULL", "null", "\\N", "\\.", "😀", " a "));
    }

    /** Before 15, PostgreSQL reads no field that is larger than an integer. */
    private static String clockFields(long micros) {
        long seconds = micros / 1_000_000;
        return seconds / 3600 + " hours " + seconds % 3600 + " seconds " + micros % 1_000_000 + " microseconds";
    }

    private static Arbitrary<String> pick(String... texts) {
        return Arbitraries.of(texts);
    }

    private static Arbitrary<String> doubles() {
        return oneOf(
                Arbitraries.randomValue(random -> Double.toString(Double.longBitsToDouble(random.nextLong()))),
                pick("NaN", "Infinity", "-Infinity", "-0", "0", "5e-324", "1.7976931348623157e308", "0.1", "2e23"));
    }

    private static Arbitrary<String> decimals(int precision, int scale) {
        BigInteger largest = BigInteger.TEN.pow(precision).subtract(BigInteger.ONE);
        Arbitrary<String> finite = Arbitraries.bigIntegers()
                .between(largest.negate(), largest)
                .map(unscaled -> new BigDecimal(unscaled, scale).toPlainString());
        return oneOf(finite, finite, finite, pick("NaN"));
    }

    private static Arbitrary<String> moments(Arbitrary<String> times) {
        Arbitrary<Integer> years =
                oneOf(integers().between(-4700, 20_000), Arbitraries.of(-1, 0, 1, 99, 1582, 1969, 9999, 290_000));
        Arbitrary<String> finite = combine(
                        years, integers().between(1, 12), integers().between(1, 28), times)
                .as((year, month, day, time) -> String.format(
                        Locale.ROOT,
                        "%04d-%02d-%02d %s %s",
                        year < 1 ? 1 - year : year,
                        month,
                        day,
                        time,
                        year < 1 ? "BC" : ""));
        return oneOf(finite, finite, finite, pick("infinity", "-infinity", "2024-02-29", "0001-02-29 BC"));
    }

    private static Arbitrary<String> clocks() {
        Arbitrary<Integer> sixty = integers().between(0, 59);
        Arbitrary<String> any = combine(
                        integers().between(0, 23), sixty, sixty, integers().between(0, 999_999))
                .as((h, m, s, micros) -> String.format(Locale.ROOT, "%02d:%02d:%02d.%06d", h, m, s, micros));
        return oneOf(any, any, pick("00:00:00", "24:00:00", "23:59:59.999999"));
    }

    private static Arbitrary<String> offsets() {
        return pick("+00", "+05:30", "-08", "+15:59:59", "-00:00:01");
    }

    private static Arbitrary<String> hex(int minBytes, int maxBytes) {
        return integers()
                .between(minBytes, maxBytes)
                .flatMap(bytes -> strings().withChars("0123456789abcdef").ofLength(2 * bytes));
    }

    private static Arbitrary<String> bits(int minLength, int maxLength) {
        return strings().withChars("01").ofMinLength(minLength).ofMaxLength(maxLength);
    }
}
