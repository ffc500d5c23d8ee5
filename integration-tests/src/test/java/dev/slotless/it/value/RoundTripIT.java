package dev.slotless.it.value;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.value.DecimalMode;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.json.DecimalFormat;

/** Random values of random types, from PostgreSQL through the codec and JsonConverter back to PostgreSQL. */
class RoundTripIT {
    private static TestDatabase database;
    private static Connection connection;
    private static RoundTrip roundTrip;

    record Sample(SampleType type, String expression) {}

    @BeforeContainer
    static void createTypes() throws SQLException {
        database = TestDatabase.create();
        database.execute(SampleType.script());
        connection = database.connect();
        roundTrip = new RoundTrip(connection, SampleType.all());
    }

    @AfterContainer
    static void dropDatabase() throws SQLException {
        connection.close();
        database.close();
    }

    @Property(tries = 2000, seed = "1", edgeCases = EdgeCasesMode.NONE)
    void everyValueComesBackWithTheSameText(
            @ForAll("samples") Sample sample,
            @ForAll boolean optional,
            @ForAll("modes") DecimalMode mode,
            @ForAll DecimalFormat format)
            throws SQLException {
        RoundTrip.Result result = roundTrip.send(sample.type().name(), sample.expression(), optional, mode, format);

        assertThat(result.arrived()).isEqualTo(result.sent());
    }

    @Property(tries = 2000, seed = "2", edgeCases = EdgeCasesMode.NONE)
    void withoutASchemaOnlyADecimalThatWasSentAsANumberIsRefused(
            @ForAll("samples") Sample sample, @ForAll("modes") DecimalMode mode, @ForAll DecimalFormat format)
            throws SQLException {
        try {
            RoundTrip.Result result =
                    roundTrip.sendWithoutSchema(sample.type().name(), sample.expression(), mode, format);

            assertThat(result.arrived()).isEqualTo(result.sent());
        } catch (DataException refused) {
            assertThat(refused).hasMessageContaining("may have lost digits");
            assertThat(format).isEqualTo(DecimalFormat.NUMERIC);
        }
    }

    /** Half are of plain types, where the codecs differ most. */
    @Provide
    Arbitrary<Sample> samples() {
        return Arbitraries.oneOf(samplesOf(SampleType.BY_SHAPE.get("plain")), samplesOf(SampleType.all()));
    }

    @Provide
    Arbitrary<DecimalMode> modes() {
        return Arbitraries.oneOf(Arbitraries.just(DecimalMode.PRECISE), Arbitraries.of(DecimalMode.class));
    }

    private static Arbitrary<Sample> samplesOf(List<SampleType> types) {
        return Arbitraries.of(types).flatMap(type -> type.values().map(value -> new Sample(type, value)));
    }
}
