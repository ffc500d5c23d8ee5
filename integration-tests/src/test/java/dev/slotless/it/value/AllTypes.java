package dev.slotless.it.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** The table {@code alltypes}: a column of each common type, and six rows of usual and extreme values. */
final class AllTypes {
    static final String SCHEMA = resource("alltypes-schema.sql");
    static final String ROWS = resource("alltypes-rows.sql");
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
