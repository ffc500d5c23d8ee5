package dev.slotless.it.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.DriverManager;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the other tests take for granted. */
@Disruptive
class LocalClusterIT {
    @AutoClose
    private final TestPipeline pipeline = new TestPipeline();

    @Test
    void theOwnerIsAnOrdinaryRoleThatNeedsItsPassword() {
        TestDatabase database = pipeline.source();

        assertThat(database.value("SELECT rolsuper, rolreplication FROM pg_roles WHERE rolname = current_user"))
                .isEqualTo("f|f");
        assertThatThrownBy(() -> DriverManager.getConnection(database.url(), database.user(), "wrong"))
                .hasMessageContaining("password authentication failed");
    }

    @Test
    void aCrashedDatabaseRecoversOnTheSamePort() {
        TestDatabase database = pipeline.source();
        database.execute("CREATE TABLE kept AS SELECT 1; CREATE UNLOGGED TABLE lost AS SELECT 1");

        database.server().crash();
        assertThatThrownBy(() -> database.value("SELECT 1")).isInstanceOf(UncheckedSqlException.class);
        database.server().start();

        assertThat(database.contents("kept")).containsExactly("(1)");
        assertThat(database.contents("lost")).isEmpty();
    }

    @Test
    void recordsThatNobodyHasCommittedAreLag() {
        String topic = pipeline.topic("t");
        pipeline.createTopic(topic, 2);
        pipeline.produce(topic, "1", "{\"op\": \"d\"}");
        pipeline.produce(topic, "1", null);

        List<TopicRecord> records = pipeline.awaitRecords(topic, 2);

        assertThat(records).extracting(TopicRecord::op).containsExactly("d", "tombstone");
        assertThat(pipeline.lag()).isEqualTo(2);
    }
}
