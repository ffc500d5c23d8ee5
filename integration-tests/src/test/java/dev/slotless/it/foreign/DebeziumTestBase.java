package dev.slotless.it.foreign;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;

/** A pipeline whose records Slotless did not write. */
abstract class DebeziumTestBase {
    final TestPipeline pipeline = TestPipeline.inProcess();
    final TestDatabase destination = pipeline.destination();

    @AfterEach
    void closePipeline() {
        pipeline.close();
    }

    /** A source's settings. Its heartbeats and transaction markers go to topics that the sink reads. */
    Map<String, String> debezium(String connector, Map<String, String> settings) {
        Map<String, String> all = keepingNulls(settings);
        all.put("connector.class", connector);
        all.put("heartbeat.interval.ms", "500");
        all.put("topic.heartbeat.prefix", pipeline.name() + ".heartbeat");
        all.put("provide.transaction.metadata", "true");
        all.put("topic.prefix", pipeline.name());
        return all;
    }

    static Map<String, String> keepingNulls(Map<String, String> settings) {
        Map<String, String> all = new HashMap<>(settings);
        all.put("value.converter", "org.apache.kafka.connect.json.JsonConverter");
        all.put("value.converter.replace.null.with.default", "false");
        return all;
    }
}
