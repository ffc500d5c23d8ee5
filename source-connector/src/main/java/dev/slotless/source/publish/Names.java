package dev.slotless.source.publish;

import dev.slotless.jdbc.TableName;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.config.SourceConfig.TopicMode;

/** The names of topics and schemas. */
final class Names {
    private final String prefix;
    private final boolean singleTopic;

    Names(SourceConfig config) {
        prefix = config.topicPrefix();
        singleTopic = config.topicMode() == TopicMode.SINGLE;
    }

    /** Tables that end up with one topic name share it safely, since each record names its table. */
    String topic(TableName table) {
        return singleTopic ? prefix + ".changes" : tableTopic(table);
    }

    String schema(TableName table, String suffix) {
        return tableTopic(table) + '.' + suffix;
    }

    private String tableTopic(TableName table) {
        return (prefix + '.' + table).replaceAll("[^A-Za-z0-9._-]", "_");
    }
}
