package dev.slotless.it.transactions;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.Examples;
import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestPipeline;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** What the tests of whole transactions share. */
final class Setup {
    static final String FOREIGN_KEYS = """
            SELECT conrelid::regclass, conname, pg_get_constraintdef(oid), obj_description(oid, 'pg_constraint')
            FROM pg_constraint WHERE contype = 'f' AND connamespace = 'public'::regnamespace
            ORDER BY conrelid::regclass::text, conname""";

    private Setup() {}

    static String topic(TestPipeline pipeline) {
        return pipeline.name() + ".changes";
    }

    /** The example's settings, and then pairs of key and value. */
    static Map<String, String> source(String... more) {
        return with(Examples.settings("transactions-source"), more);
    }

    /** A sink that may not touch foreign keys, unless the pairs of key and value say so. */
    static Map<String, String> sink(String topic, String... more) {
        return with(new HashMap<>(Map.of("apply.mode", "transactions", "topics", topic)), more);
    }

    static Map<String, String> with(Map<String, String> settings, String... pairs) {
        for (int i = 0; i < pairs.length; i += 2) {
            settings.put(pairs[i], pairs[i + 1]);
        }
        return settings;
    }

    /** All that the source has published, once that includes a text. */
    static List<ConsumerRecord<byte[], byte[]>> published(TestPipeline pipeline, String text) {
        pipeline.awaitRecords(
                topic(pipeline),
                records -> !records.isEmpty()
                        && records.get(records.size() - 1).value().toString().contains(text));
        return pipeline.topics().read(topic(pipeline));
    }

    /** Copies records, so that a test decides what the sink has seen so far. */
    static void relay(TestPipeline pipeline, List<ConsumerRecord<byte[], byte[]>> records, String topic) {
        pipeline.topics()
                .append(records.stream()
                        .map(record -> new ProducerRecord<>(topic, record.key(), record.value()))
                        .toList());
    }

    /** Joins the sink's consumer group and leaves it, which takes the task's partition away and gives it back. */
    static void rebalance(TestPipeline pipeline) {
        String other = Stack.uniqueName("other");
        pipeline.createTopic(other, 1);
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                Stack.kafka().bootstrapServers(),
                "group.id",
                "connect-" + pipeline.sinkConnector().name(),
                "enable.auto.commit",
                false);
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.subscribe(List.of(other));
            pipeline.await(() -> {
                consumer.poll(Duration.ofMillis(100));
                assertThat(consumer.assignment()).isNotEmpty();
            });
        }
    }
}
