package dev.slotless.it.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.TestPipeline;
import dev.slotless.it.harness.TopicRecord;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ConcurrentWritersIT {
    private static final int WRITERS = 12;
    private static final int TRANSACTIONS = 120;
    private static final int ROWS = 60;

    @AutoClose
    private final TestPipeline pipeline = TestPipeline.inProcess();

    @AutoClose("shutdownNow")
    private final ExecutorService threads = Executors.newFixedThreadPool(WRITERS);

    @Test
    void everyCommittedChangeArrivesOnceAndFollowsOnFromTheLast() throws Exception {
        pipeline.source().execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
        pipeline.startStreaming(Map.of("max.batch.size", "7", "snapshot.mode", "no_data"));

        List<String> committed = new ArrayList<>();
        List<Callable<List<String>>> writers = IntStream.range(0, WRITERS)
                .<Callable<List<String>>>mapToObj(writer -> () -> write(writer))
                .toList();
        for (Future<List<String>> writer : threads.invokeAll(writers)) {
            committed.addAll(writer.get());
        }
        pipeline.source().execute("INSERT INTO t VALUES (-1, 'end')");
        committed.add("end");

        List<TopicRecord> records = pipeline.awaitRecords(pipeline.topic("t"), committed.size());
        List<String> arrived = new ArrayList<>();
        Map<Integer, String> current = new HashMap<>();
        Set<Long> ended = new HashSet<>();
        long open = 0;
        for (TopicRecord record : records) {
            String value = record.after().path("v").asText();
            arrived.add(value);
            assertThat(record.before().path("v").textValue())
                    .isEqualTo(current.put(record.key().path("id").asInt(), value));
            long transaction = record.source().path("txId").asLong();
            assertThat(ended).as("transactions are whole").doesNotContain(transaction);
            assertThat(open).as("transactions are not interleaved").isIn(0L, transaction);
            open = transaction;
            if (record.source().path("marks").asText().contains("tx_end")) {
                ended.add(transaction);
                open = 0;
            }
        }
        assertThat(arrived.stream().sorted().toList())
                .isEqualTo(committed.stream().sorted().toList());
    }

    /** Returns the values that were committed. Rows are taken in key order, so that writers wait but never deadlock. */
    private List<String> write(int writer) throws SQLException {
        Random random = new Random(writer);
        List<String> committed = new ArrayList<>();
        try (Connection connection = pipeline.source().connect()) {
            for (int transaction = 0; transaction < TRANSACTIONS; transaction++) {
                List<String> written = new ArrayList<>();
                Sql.script(connection, "BEGIN");
                for (int id :
                        random.ints(1 + random.nextInt(4), 0, ROWS).sorted().toArray()) {
                    String value = writer + "/" + transaction + "/" + written.size() + "/" + id;
                    Sql.script(connection, "SAVEPOINT s");
                    Sql.execute(
                            connection,
                            "INSERT INTO t VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET v = excluded.v",
                            id,
                            value);
                    if (random.nextInt(5) == 0) {
                        Sql.script(connection, "ROLLBACK TO s");
                    } else {
                        written.add(value);
                    }
                }
                if (random.nextInt(10) == 0) {
                    // A commit that comes well after its last event.
                    Sql.script(connection, "SELECT pg_sleep(0.03)");
                }
                boolean commit = random.nextInt(8) != 0;
                Sql.script(connection, commit ? "COMMIT" : "ROLLBACK");
                committed.addAll(commit ? written : List.of());
            }
        }
        return committed;
    }
}
