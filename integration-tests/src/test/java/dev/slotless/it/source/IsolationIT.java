package dev.slotless.it.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.harness.Matrix;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class IsolationIT {
    @AutoClose
    private final TestPipeline pipeline = TestPipeline.inProcess();

    @Test
    void aSerializableDefaultIsOverriddenInOurOwnSessionAndStopsTheTaskBehindAPooler() {
        TestDatabase db = pipeline.source();
        db.execute(
                "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)",
                "ALTER DATABASE " + db.name() + " SET default_transaction_isolation = serializable");
        pipeline.startSource();

        if (Matrix.isPooled()) {
            String remedy = "ALTER ROLE " + db.user() + " SET default_transaction_isolation = 'read committed'";
            assertThat(pipeline.sourceConnector().awaitFailure()).contains(remedy);
            db.execute(remedy);
            // The pooler's sessions keep the default that they began with.
            db.rows(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = user AND pid <> pg_backend_pid()");
            pipeline.sourceConnector().restart();
        }

        pipeline.awaitRecords(pipeline.topic("t"), 1);
        db.execute("INSERT INTO t VALUES (2)");
        pipeline.awaitRecords(pipeline.topic("t"), 2);
    }
}
