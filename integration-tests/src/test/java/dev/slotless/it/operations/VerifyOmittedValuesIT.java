package dev.slotless.it.operations;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.TestPipeline;
import dev.slotless.it.pipeline.Churn;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** With {@code large.values=changed}, an update that is on its way does not bring its whole row. */
class VerifyOmittedValuesIT {
    private static final String LARGE = "(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 200) i)";

    @AutoClose
    private final TestPipeline pipeline = new TestPipeline();

    @Test
    void aWrongLargeValueIsFoundAndRepairedInABusyRow() {
        pipeline.both("CREATE TABLE t (id int PRIMARY KEY, version int, body text)");
        pipeline.source().execute("INSERT INTO t SELECT id, 0, " + LARGE + " FROM generate_series(1, 10) id");
        pipeline.startStreaming(Map.of("large.values", "changed"));
        pipeline.startSink(Map.of());
        pipeline.awaitEqual("t");
        pipeline.destination().execute("UPDATE t SET body = 'wrong' WHERE id <= 5");

        Churn churn = new Churn(pipeline.source(), 10);
        try (churn) {
            assertThat(Run.slotless(pipeline, "verify").exits(1).out())
                    .containsPattern("public.t +10 +0 +0 +5 +different");
            Run.slotless(pipeline, "verify", "--repair").exits(0);
        }
        pipeline.awaitEqual("t");
    }
}
