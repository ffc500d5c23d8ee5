package dev.slotless.sink.checkpoint;

import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;

/** Another task has claimed a partition that this one still takes for its own. */
public final class Fenced extends ConnectException {
    Fenced(TopicPartition partition) {
        super("Another task has taken over the checkpoint of partition " + partition);
    }
}
