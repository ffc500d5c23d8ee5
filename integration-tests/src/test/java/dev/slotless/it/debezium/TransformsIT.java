package dev.slotless.it.debezium;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.Checkout;
import dev.slotless.it.harness.Examples;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.it.harness.TopicRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Debezium's own transforms, on our records. */
class TransformsIT {
    @AutoClose
    private final TestPipeline pipeline = new TestPipeline();

    private final TestDatabase db = pipeline.source();

    @Test
    void extractNewRecordState() {
        db.execute("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a')");
        pipeline.startStreaming(Map.of(
                "transforms", "unwrap",
                "transforms.unwrap.type", "io.debezium.transforms.ExtractNewRecordState",
                "transforms.unwrap.delete.tombstone.handling.mode", "rewrite",
                "transforms.unwrap.add.fields", "op,table"));
        db.execute("UPDATE t SET v = 'b'", "DELETE FROM t");

        assertThat(pipeline.awaitRecords(pipeline.topic("t"), 3))
                .extracting(record -> record.value().toString().replace("\"", ""))
                .containsExactly(
                        "{id:1,v:a,__deleted:false,__op:r,__table:t}",
                        "{id:1,v:b,__deleted:false,__op:u,__table:t}",
                        "{id:1,v:b,__deleted:true,__op:d,__table:t}");
    }

    @Test
    void theOutboxExampleRoutesARowThatWasDeletedInItsOwnTransaction() throws IOException {
        db.execute(Files.readString(Checkout.root().resolve("sql/example-outbox.sql")));
        pipeline.startStreaming(Examples.settings("outbox-source"));
        String type = pipeline.name();
        db.execute("INSERT INTO outbox (aggregatetype, aggregateid, type, payload) VALUES ('" + type
                + "', '42', 'placed', '{\"total\": 12}'); DELETE FROM outbox");

        List<TopicRecord> events = pipeline.awaitRecords("outbox.event." + type, 1);
        assertThat(events).hasSize(1);
        assertThat(events.get(0).key().asText()).isEqualTo("42");
        assertThat(events.get(0).value()).hasToString("{\"total\":12}");
        assertThat(events.get(0).headers().get("id")).hasSize(36);
    }
}
