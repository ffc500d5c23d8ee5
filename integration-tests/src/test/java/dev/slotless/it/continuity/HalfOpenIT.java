package dev.slotless.it.continuity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestConnector;
import dev.slotless.it.harness.TestPipeline;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Both databases stop answering, and no connection is closed. */
class HalfOpenIT {
    @AutoClose
    private final TestPipeline pipeline = new TestPipeline();

    private final TestConnector source = pipeline.sourceConnector();
    private final TestConnector sink = pipeline.sinkConnector();

    @AutoClose
    private final SilentLink toSource =
            new SilentLink(pipeline.source().server().port());

    @AutoClose
    private final SilentLink toDestination =
            new SilentLink(pipeline.destination().server().port());

    HalfOpenIT() throws IOException {}

    private void startAndFallSilent(String timeoutSeconds) {
        pipeline.both("CREATE TABLE t (id int PRIMARY KEY)");
        pipeline.source().execute("INSERT INTO t VALUES (1)");
        pipeline.startStreaming(
                Map.of("database.port", "" + toSource.port(), "database.socketTimeout", timeoutSeconds));
        String url = "jdbc:postgresql://127.0.0.1:" + toDestination.port() + "/"
                + pipeline.destination().name();
        pipeline.startSink(Map.of("connection.url", url, "connection.socketTimeout", timeoutSeconds));
        pipeline.awaitEqual("t");

        toDestination.fallSilent();
        pipeline.source().execute("INSERT INTO t VALUES (2)");
        pipeline.awaitRecords(pipeline.topic("t"), 2);
        toSource.fallSilent();
        pipeline.await(() -> assertThat(toSource.hasSwallowed() && toDestination.hasSwallowed())
                .isTrue());
    }

    @Test
    void bothConnectorsGiveUpTheirConnectionsAndCarryOn() {
        startAndFallSilent("3");
        pipeline.source().execute("INSERT INTO t VALUES (3)");
        toSource.recover();
        toDestination.recover();

        pipeline.awaitEqual("t");
        assertThat(pipeline.records(pipeline.topic("t"))).hasSize(3);
    }

    /** The sockets never time out here, so nothing below can pass by waiting for them. */
    @Test
    void pauseStopAndDeleteDoNotWaitForTheDatabase() {
        startAndFallSilent("0");

        for (TestConnector connector : new TestConnector[] {source, sink}) {
            connector.client().pause(connector.name());
            pipeline.await(() -> assertThat(connector.status().tasks())
                    .allMatch(task -> task.state().equals("PAUSED")));
            connector.stop();
            connector.delete();
            assertThat(Stack.worker().log()).doesNotContain("Graceful stop of task " + connector.name());
        }
    }
}
