package dev.slotless.cluster;

import static java.util.stream.Collectors.toMap;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A broker's topics, their records, and how far consumer groups are behind. */
public final class Topics implements AutoCloseable {
    private final String bootstrapServers;
    private final Admin admin;

    public Topics(String bootstrapServers) {
        this.bootstrapServers = bootstrapServers;
        admin = Admin.create(Map.of("bootstrap.servers", bootstrapServers));
    }

    public Admin admin() {
        return admin;
    }

    public Set<String> names() {
        return ask("list topics", () -> admin.listTopics().names());
    }

    public void create(String topic, int partitions, Map<String, String> settings) {
        NewTopic request = new NewTopic(topic, partitions, (short) 1).configs(settings);
        ask(
                "create the topic " + topic,
                () -> admin.createTopics(List.of(request)).topicId(topic));
        Wait.until("the topic " + topic, () -> endOffsets(List.of(topic)).size() == partitions);
    }

    /** With one partition each, in one request. */
    public void createAll(Collection<String> topics) {
        List<NewTopic> requests =
                topics.stream().map(topic -> new NewTopic(topic, 1, (short) 1)).toList();
        ask("create the topics " + topics, () -> admin.createTopics(requests).all());
    }

    public void delete(Collection<String> topics) {
        ask("delete the topics " + topics, () -> admin.deleteTopics(topics).all());
    }

    /** A topic that does not exist has no partitions. */
    public Map<TopicPartition, Long> endOffsets(Collection<String> topics) {
        List<String> existing = names().stream().filter(topics::contains).toList();
        Map<TopicPartition, OffsetSpec> request = new HashMap<>();
        ask("describe " + existing, () -> admin.describeTopics(existing).allTopicNames())
                .forEach((topic, description) -> description
                        .partitions()
                        .forEach(
                                each -> request.put(new TopicPartition(topic, each.partition()), OffsetSpec.latest())));
        return ask(
                        "read the offsets of " + existing,
                        () -> admin.listOffsets(request).all())
                .entrySet()
                .stream()
                .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
    }

    public Map<TopicPartition, OffsetAndMetadata> committedOffsets(String group) {
        return ask(
                "read the offsets of " + group,
                () -> admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata());
    }

    /** The records that a group has yet to commit. Where it has committed nothing, that is all of them. */
    public long lag(String group, Collection<String> topics) {
        Map<TopicPartition, OffsetAndMetadata> committed = committedOffsets(group);
        long lag = 0;
        for (Map.Entry<TopicPartition, Long> end : endOffsets(topics).entrySet()) {
            OffsetAndMetadata offset = committed.get(end.getKey());
            lag += end.getValue() - (offset == null ? 0 : offset.offset());
        }
        return lag;
    }

    /** What a topic holds now, in order within each partition. */
    public List<ConsumerRecord<byte[], byte[]>> read(String topic) {
        Set<TopicPartition> partitions = endOffsets(List.of(topic)).keySet();
        List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
        if (partitions.isEmpty()) {
            return records;
        }
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                bootstrapServers,
                "isolation.level",
                "read_committed",
                "auto.offset.reset",
                "earliest",
                "fetch.max.wait.ms",
                10);
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            while (ends.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
                consumer.poll(Duration.ofMillis(100)).forEach(records::add);
            }
        }
        return records;
    }

    /** A new topic is briefly listed before it can be described. */
    private static <T> T ask(String what, Supplier<KafkaFuture<T>> request) {
        long start = System.nanoTime();
        return ClusterException.call(what, () -> {
            while (true) {
                try {
                    return request.get().get();
                } catch (ExecutionException e) {
                    if (!(e.getCause() instanceof RetriableException)
                            || System.nanoTime() - start > Wait.PATIENCE.toNanos()) {
                        throw e;
                    }
                    Wait.pause();
                }
            }
        });
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }
}
