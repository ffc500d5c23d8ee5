package dev.slotless.it.transactions;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.Checkout;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The source is the model: the destination commits only states that it had, and ends in the same. */
class ModelIT {
    private static final long SEED = Long.getLong("it.model.seed", 1);
    private static final int TRANSACTIONS = Integer.getInteger("it.model.transactions", 250);

    private static final String WITNESS = """
            CREATE TABLE committed (state text);
            CREATE FUNCTION witness() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN INSERT INTO committed SELECT %s; RETURN NULL; END $$;
            CREATE TRIGGER witness AFTER UPDATE OF next_offset ON cdc_checkpoint EXECUTE FUNCTION witness()
            """.formatted(RandomTransactions.STATE);

    @AutoClose
    private final TestPipeline pipeline = TestPipeline.inProcess();

    private final Random random = new Random(SEED);

    @Test
    void randomTransactionsArriveWholeThroughRandomCutsAndReplays() throws SQLException, IOException {
        pipeline.source().execute(RandomTransactions.SCHEMA);
        pipeline.startStreaming(Setup.source("snapshot.mode", "no_data"));
        Set<String> states = runWorkload();
        List<ConsumerRecord<byte[], byte[]>> records = Setup.published(pipeline, "\"id\":-4711");

        for (int batchSize : List.of(1 + random.nextInt(3), 4 + random.nextInt(12), 40 + random.nextInt(400))) {
            try (TestPipeline replica = TestPipeline.inProcess()) {
                String topic = Setup.topic(replica);
                replica.createTopic(topic, 1);
                Setup.relay(replica, withReplays(records), topic);
                TestDatabase destination = replica.destination();
                destination.execute(RandomTransactions.SCHEMA, checkpointTables(), WITNESS);
                replica.startSink(Setup.sink(topic, "batch.size", "" + batchSize, "apply.strict", "true"));

                replica.awaitRows("SELECT id FROM node WHERE id < 0", "-4711");
                for (String table : RandomTransactions.TABLES) {
                    assertThat(destination.contents(table))
                            .as("%s with seed %d and batches of %d", table, SEED, batchSize)
                            .isEqualTo(pipeline.source().contents(table));
                }
                assertThat(destination.rows("TABLE committed"))
                        .hasSizeGreaterThan(1)
                        .isSubsetOf(states);
            }
        }
    }

    private Set<String> runWorkload() throws SQLException {
        TestDatabase source = pipeline.source();
        Set<String> states = new HashSet<>(source.rows("SELECT " + RandomTransactions.STATE));
        try (Connection connection = source.connect()) {
            connection.setAutoCommit(false);
            for (int i = 0; i < TRANSACTIONS; i++) {
                states.add(RandomTransactions.transact(connection, random));
            }
        }
        source.execute("INSERT INTO node VALUES (-4711)");
        states.add(source.value("SELECT " + RandomTransactions.STATE));
        assertThat(states).hasSizeGreaterThan(TRANSACTIONS / 2);
        return states;
    }

    /** As from a source that keeps crashing, and resumes somewhere before its last record. */
    private <T> List<T> withReplays(List<T> records) {
        List<T> sent = new ArrayList<>();
        for (int next = 0; next < records.size(); next++) {
            sent.add(records.get(next));
            if (random.nextInt(60) == 0) {
                next = Math.max(-1, next - random.nextInt(30));
            }
        }
        return sent;
    }

    private static String checkpointTables() throws IOException {
        return Files.readString(
                Checkout.root().resolve("sink-connector/src/main/resources/dev/slotless/sink/postgres/tables.sql"));
    }
}
