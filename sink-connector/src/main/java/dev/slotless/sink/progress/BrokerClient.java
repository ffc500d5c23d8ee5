package dev.slotless.sink.progress;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.slotless.jdbc.Backoff;
import dev.slotless.jdbc.Deadline;
import dev.slotless.jdbc.Ticker;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks the brokers what a consumer is not told. It waits briefly and never fails: it leaves out what it cannot learn. */
final class BrokerClient implements AutoCloseable {
    /** The setting that names the brokers. */
    static final String SERVERS = "kafka.bootstrap.servers";

    private static final Logger LOG = LoggerFactory.getLogger(BrokerClient.class);

    /** Less than the five seconds that Connect gives a task to stop. */
    private static final Duration TIMEOUT = Duration.ofSeconds(4);

    /**
     * A partition as the brokers have it.
     *
     * @param compacted null if the topic's settings may not be read
     */
    record PartitionLog(
            String topicId, long start, @Nullable Boolean compacted) {}

    private final Map<String, Object> settings;
    private final Backoff backoff = new Backoff(1_000, 300_000);
    private final Ticker ticker;
    private Deadline nextTry;
    private @Nullable Admin admin;

    BrokerClient(Map<String, Object> given, Ticker ticker) {
        this.ticker = ticker;
        nextTry = ticker.in(Duration.ZERO);
        settings = new HashMap<>(given);
        if (!given.isEmpty()) {
            settings.putIfAbsent(AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG, (int) TIMEOUT.toMillis());
        }
    }

    Map<TopicPartition, PartitionLog> describe(Set<TopicPartition> partitions) {
        Map<TopicPartition, PartitionLog> logs = new HashMap<>();
        if (settings.isEmpty() || partitions.isEmpty() || !nextTry.passed()) {
            return logs;
        }
        try {
            ask(partitions, logs);
            backoff.reset();
        } catch (KafkaException | ExecutionException | TimeoutException e) {
            long millis = backoff.nextMillis();
            nextTry = ticker.in(Duration.ofMillis(millis));
            LOG.warn(
                    "Cannot ask the brokers in {}, so gaps can only be suspected for the next {} ms: {}",
                    SERVERS,
                    millis,
                    String.valueOf(e.getCause() == null ? e : e.getCause()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return logs;
    }

    private void ask(Set<TopicPartition> partitions, Map<TopicPartition, PartitionLog> logs)
            throws ExecutionException, TimeoutException, InterruptedException {
        if (admin == null) {
            admin = Admin.create(settings);
        }
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        Set<String> topics = partitions.stream().map(TopicPartition::topic).collect(toSet());
        var descriptions = admin.describeTopics(topics).topicNameValues();
        var starts = admin.listOffsets(partitions.stream().collect(toMap(key -> key, key -> OffsetSpec.earliest())));
        var configs = admin.describeConfigs(
                        topics.stream().map(BrokerClient::resource).toList())
                .values();
        ExecutionException refusal = null;
        for (TopicPartition partition : partitions) {
            try {
                Uuid id = await(descriptions.get(partition.topic()), deadline).topicId();
                long start = await(starts.partitionResult(partition), deadline).offset();
                Boolean compacted = ifAllowed(configs.get(resource(partition.topic())), deadline)
                        .map(config -> config.get(TopicConfig.CLEANUP_POLICY_CONFIG))
                        .map(ConfigEntry::value)
                        .map(policy -> policy.contains(TopicConfig.CLEANUP_POLICY_COMPACT))
                        .orElse(null);
                logs.put(partition, new PartitionLog(String.valueOf(id), start, compacted));
            } catch (ExecutionException e) {
                // One deleted topic must not hide the others.
                refusal = e;
            }
        }
        if (refusal != null && logs.isEmpty()) {
            throw refusal;
        }
    }

    private static <T> Optional<T> ifAllowed(@Nullable Future<T> answer, long deadline)
            throws TimeoutException, InterruptedException {
        try {
            return Optional.of(await(answer, deadline));
        } catch (ExecutionException e) {
            return Optional.empty();
        }
    }

    private static <T> T await(@Nullable Future<T> answer, long deadline)
            throws ExecutionException, TimeoutException, InterruptedException {
        return requireNonNull(answer).get(deadline - System.nanoTime(), NANOSECONDS);
    }

    private static ConfigResource resource(String topic) {
        return new ConfigResource(ConfigResource.Type.TOPIC, topic);
    }

    @Override
    public void close() {
        if (admin != null) {
            admin.close(Duration.ZERO);
        }
    }
}
