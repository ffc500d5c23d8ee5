package dev.slotless.sink.progress;

import org.apache.kafka.common.TopicPartition;

/** For the tests of other packages, which cannot create an {@link Assignment.FencedException}. */
public final class SampleFencing {
    private SampleFencing() {}

    public static Assignment.FencedException of(TopicPartition partition) {
        return new Assignment.FencedException(partition);
    }
}
