package dev.slotless.it.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.slotless.it.harness.Stack;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** The table {@code alltypes}: a column of each common type, and six rows of usual and extreme values. */
final class AllTypes {
    /** Where there are no multiranges, the column holds their text. */
    static final String SCHEMA = (Stack.postgresVersion() < 14 ? "CREATE DOMAIN int4multirange AS text;" : "")
            + resource("alltypes-schema.sql");

    /** Where a numeric cannot be infinite, it is NaN. */
    static final String ROWS = resource("alltypes-rows.sql")
            .replace("-0.01, 'Infinity'", Stack.postgresVersion() < 14 ? "-0.01, 'NaN'" : "-0.01, 'Infinity'");

    static final String AS_DEBEZIUM_WROTE_IT = resource("debezium-alltypes.json");

    private AllTypes() {}

    private static String resource(String name) {
        try (InputStream in = AllTypes.class.getResourceAsStream(name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
