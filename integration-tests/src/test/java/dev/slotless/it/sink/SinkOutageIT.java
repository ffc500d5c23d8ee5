package dev.slotless.it.sink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.Disruptive;
import org.junit.jupiter.api.Test;

@Disruptive
class SinkOutageIT extends SinkTestBase {

    @Test
    void anOutageIsWaitedOutEvenByATaskThatStartsDuringIt() {
        destination.execute(KEYLESS_TABLE);
        Feed feed = Feed.keyless(pipeline, "t", "id", "v").create(1, "a");
        pipeline.startSink();
        assertApplied("1|a");

        destination.server().crash();
        feed.create(2, "a");
        awaitLogged("Trying again");
        assertThat(pipeline.lag()).isOne();
        destination.server().start();
        assertApplied("1|a", "2|a");

        destination.server().stop();
        feed.create(3, "a");
        pipeline.sinkConnector().restart();
        awaitLogged("Cannot claim");
        destination.server().start();
        assertApplied("1|a", "2|a", "3|a");
    }
}
