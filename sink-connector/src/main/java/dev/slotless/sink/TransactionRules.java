package dev.slotless.sink;

import dev.slotless.config.BadSettingException;
import dev.slotless.sink.plan.ChangeWriter.ForeignKeyPolicy;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkConnector;

/** What {@code apply.mode=transactions} cannot work with. */
final class TransactionRules {
    private static final String ONE_TOPIC = "apply.mode=transactions reads one topic, because Kafka keeps no order"
            + " between topics. Give the source topic.mode=single, and set topics to its <topic.prefix>.changes alone.";

    private TransactionRules() {}

    /** Throws {@link BadSettingException} for the key at fault. */
    static void check(SinkConfig config) {
        if (!config.wholeTransactions()) {
            if (config.foreignKeys() != ForeignKeyPolicy.KEEP) {
                throw new BadSettingException(SinkConfig.FOREIGN_KEYS, "It works only with apply.mode=transactions.");
            }
        } else if (config.topics().size() > 1) {
            throw new BadSettingException(SinkConnector.TOPICS_CONFIG, ONE_TOPIC);
        } else if (config.deadLetters()) {
            throw new BadSettingException(
                    "errors.tolerance",
                    "A skipped record would tear its transaction. With apply.mode=transactions, set it to none.");
        }
    }

    /** For all of the task's partitions. Any but the first shows that there are several, whoever has the others. */
    static void check(SinkConfig config, Set<TopicPartition> partitions) {
        if (!config.wholeTransactions()) {
            return;
        }
        List<String> topics = partitions.stream()
                .map(TopicPartition::topic)
                .distinct()
                .sorted()
                .toList();
        if (topics.size() > 1) {
            throw new ConnectException("The connector subscribes to " + topics + ". " + ONE_TOPIC);
        }
        if (partitions.stream().anyMatch(partition -> partition.partition() > 0)) {
            throw new ConnectException(
                    "Topic " + topics.get(0) + " has several partitions. Kafka keeps no order between"
                            + " them, and apply.mode=transactions needs all changes in the source's order. Publish to a topic of"
                            + " one partition, or set apply.mode=rows.");
        }
    }
}
