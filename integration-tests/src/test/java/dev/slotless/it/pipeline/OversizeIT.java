package dev.slotless.it.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestConnector;
import dev.slotless.it.harness.TestPipeline;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class OversizeIT {
    @AutoClose
    private final TestPipeline pipeline = new TestPipeline();

    @Test
    void aRecordThatIsTooLargeLetsNothingPassAndArrivesOnceTheLimitsAreRaised() throws Exception {
        String topic = pipeline.topic("t");
        pipeline.both("CREATE TABLE t (id int PRIMARY KEY, v text)");
        TestConnector source = pipeline.startStreaming(Map.of("snapshot.mode", "no_data"));
        pipeline.startSink();
        pipeline.source().execute("INSERT INTO t VALUES (0, 'a'), (1, repeat('x', 5000000)), (2, 'b')");
        String[] named = {"table public.t with key {id=1}", "max.request.size", "max.message.bytes on topic " + topic};
        assertThat(source.awaitFailure()).contains(named);

        // Now it is the broker that objects, and it would take the record behind.
        Map<String, String> raised =
                Map.of("snapshot.mode", "no_data", "producer.override.max.request.size", "8000000");
        pipeline.startSource(raised);
        assertThat(source.awaitFailure()).contains("RecordTooLargeException");
        assertThat(String.join(
                        "\n",
                        source.log().stream()
                                .filter(line -> line.contains("not acknowledged"))
                                .toList()))
                .contains(named);
        assertThat(pipeline.records(topic))
                .allMatch(record -> record.key().path("id").asInt() == 0);

        AlterConfigOp limit =
                new AlterConfigOp(new ConfigEntry("max.message.bytes", "8000000"), AlterConfigOp.OpType.SET);
        Stack.topics()
                .admin()
                .incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.TOPIC, topic), List.of(limit)))
                .all()
                .get();
        source.restart();
        pipeline.awaitRows("SELECT id, length(v) FROM t ORDER BY id", "0|1", "1|5000000", "2|1");
    }
}
