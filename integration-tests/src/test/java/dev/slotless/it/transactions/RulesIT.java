package dev.slotless.it.transactions;

import dev.slotless.it.harness.TestPipeline;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** PostgreSQL allows a table with rules neither {@code ON CONFLICT} nor a place in {@code WITH}. */
class RulesIT {
    @AutoClose
    private final TestPipeline pipeline = TestPipeline.inProcess();

    @ParameterizedTest
    @CsvSource({"INSERT, true", "UPDATE, false", "DELETE, true"})
    void aTableWithARuleIsWritten(String event, boolean transactions) {
        pipeline.both("CREATE TABLE t (id int PRIMARY KEY, v text)");
        pipeline.destination()
                .execute("CREATE TABLE seen (n int); CREATE RULE note AS ON " + event
                        + " TO t DO ALSO INSERT INTO seen VALUES (1)");
        pipeline.startSink(transactions ? Setup.sink(Setup.topic(pipeline)) : Map.of());
        pipeline.startStreaming(transactions ? Setup.source() : Map.of());

        pipeline.source().execute("INSERT INTO t VALUES (1, 'a'), (2, 'a')");
        pipeline.awaitEqual("t");
        pipeline.source().execute("UPDATE t SET v = 'b'", "DELETE FROM t WHERE id = 2");
        pipeline.awaitEqual("t");
    }
}
