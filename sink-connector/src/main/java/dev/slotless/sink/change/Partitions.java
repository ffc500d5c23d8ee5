package dev.slotless.sink.change;

import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;

/** Connect tells a task only of its own partitions, but every task claims a checkpoint for each before it reads. */
public record Partitions(String connector) {
    private static final String SEVERAL = """
            SELECT EXISTS (SELECT FROM cdc_checkpoint WHERE connector_name = ? AND topic = ? AND kafka_partition > 0)
            """;

    /** Whether the change's topic keeps an order between keys. */
    public boolean isOnlyOne(Connection connection, Change change) throws SQLException {
        return change.origin().originalKafkaPartition() == 0
                && !Sql.test(connection, SEVERAL, connector, change.origin().originalTopic());
    }
}
