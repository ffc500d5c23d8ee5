package dev.slotless.it.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.slotless.cluster.LocalWorker;
import dev.slotless.it.harness.Stack;
import dev.slotless.it.harness.TestConnector;
import dev.slotless.it.harness.TestDatabase;
import dev.slotless.it.harness.TestPipeline;
import dev.slotless.it.harness.TopicRecord;
import dev.slotless.it.operations.Run;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;

/** A pipeline in which the release leaves every kind of state, and the checks that an upgrade has kept it. */
final class Deployment implements AutoCloseable {
    private static final int TASKS = 1000;

    /** Snapshots go by name, so that of tasks is the last but one, and its rows come before their parents. */
    private static final String TABLES = """
            CREATE TABLE counter (id int PRIMARY KEY, n int);
            CREATE TABLE held (id int PRIMARY KEY);
            CREATE TABLE journal (n int, entry text);
            CREATE TABLE notes (id int PRIMARY KEY, body text, n int);
            CREATE TABLE orders (id int PRIMARY KEY, paid boolean);
            CREATE TABLE people (id int PRIMARY KEY, secret text, name text);
            CREATE TABLE sales (id int, year int, PRIMARY KEY (id, year)) PARTITION BY LIST (year);
            CREATE TABLE sales_1 PARTITION OF sales FOR VALUES IN (1);
            CREATE TABLE sales_2 PARTITION OF sales FOR VALUES IN (2);
            CREATE TABLE staging (id int PRIMARY KEY);
            CREATE TABLE tasks (id int PRIMARY KEY, owner int, n int);
            CREATE TABLE users (id int PRIMARY KEY)""";

    private static final String ROWS = """
            INSERT INTO counter VALUES (1, 0);
            INSERT INTO journal VALUES (0, 'twice'), (0, 'twice');
            INSERT INTO notes VALUES (1, 'first', 0);
            INSERT INTO staging VALUES (1);
            INSERT INTO users VALUES (1);
            INSERT INTO tasks SELECT generate_series(1, %s), 1, 0""".formatted(TASKS);

    /** In the destination, where equal tables at the end would hide a change applied twice, or a reload. */
    private static final String AUDIT = """
            CREATE TABLE faults (what text);
            CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                INSERT INTO public.faults VALUES (format('%s on %s: %s to %s', TG_OP, TG_TABLE_NAME, OLD, NEW));
                RETURN NULL;
            END $$;
            CREATE TRIGGER again AFTER UPDATE ON counter FOR EACH ROW WHEN (NEW.n <= OLD.n) EXECUTE FUNCTION audit();
            CREATE TRIGGER emptied AFTER DELETE ON counter FOR EACH ROW EXECUTE FUNCTION audit();
            CREATE TRIGGER emptied AFTER DELETE ON staging FOR EACH ROW WHEN (OLD.id > 1) EXECUTE FUNCTION audit();
            CREATE TRIGGER emptied AFTER DELETE ON tasks FOR EACH ROW EXECUTE FUNCTION audit()""";

    /** Each chunk has a window. The server does the waiting, since all chunks together take only seconds. */
    private static final String LOCK_IN_MID_SNAPSHOT = """
            BEGIN;
            SET LOCAL statement_timeout = '3min';
            DO $$
            BEGIN
                WHILE NOT EXISTS (SELECT FROM pg_class WHERE relname = 'cdc_windows') LOOP
                    PERFORM pg_sleep(0.05);
                END LOOP;
                WHILE (SELECT count(*) FROM slotless.cdc_windows) < 10 LOOP
                    PERFORM pg_sleep(0.005);
                END LOOP;
            END $$;
            COMMIT;
            BEGIN;
            LOCK TABLE users""";

    private static final String TRIGGERS = """
            SELECT tgrelid::regclass, xmin FROM pg_trigger WHERE tgname LIKE 'slotless%update' AND tgparentid = 0""";

    private static final String FOREIGN_KEY =
            "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 'tasks_owner_fkey'";

    final TestPipeline pipeline;
    private final TestDatabase source;
    private final TestDatabase destination;
    private final boolean wholeTransactions;
    private final Connection snapshotBlocker;
    private final Connection longTransaction;

    private Application application;
    private List<String> releasedTriggers;
    private List<String> releasedEvents;
    private List<String> releasedReloads;
    private Map<TopicPartition, Long> releasedEnds;
    private int snapshotRows;

    /** Only {@code apply.mode=transactions} sets foreign keys aside. */
    Deployment(LocalWorker worker, boolean wholeTransactions) throws SQLException {
        this.wholeTransactions = wholeTransactions;
        pipeline = new TestPipeline(() -> worker);
        source = pipeline.source();
        destination = pipeline.destination();
        pipeline.both(TABLES);
        if (wholeTransactions) {
            pipeline.both("ALTER TABLE tasks ADD FOREIGN KEY (owner) REFERENCES users");
        }
        source.execute(ROWS);
        destination.execute(AUDIT);
        snapshotBlocker = source.connect();
        longTransaction = source.connect();
    }

    Map<String, String> sourceSettings() {
        return Map.of(
                "topic.mode", wholeTransactions ? "single" : "table",
                "column.exclude.list", "public.people.secret",
                "row.filters", "public.orders: paid",
                "truncate.mode", "record",
                "snapshot.fetch.size", "10",
                "retention.ms", "0");
    }

    private Map<String, String> sinkSettings() {
        Map<String, String> settings = new HashMap<>(Map.of(
                "schema.evolution",
                "full",
                "kafka.bootstrap.servers",
                Stack.kafka().bootstrapServers()));
        if (wholeTransactions) {
            settings.putAll(Map.of("apply.mode", "transactions", "foreign.keys", "suspend", "topics", topic("tasks")));
        }
        return settings;
    }

    private String topic(String table) {
        return wholeTransactions ? pipeline.name() + ".changes" : pipeline.topic(table);
    }

    private List<String> topics() {
        return Stack.topics().names().stream()
                .filter(topic -> topic.startsWith(pipeline.name() + "."))
                .toList();
    }

    /** Ends with the application writing, the source streaming, its snapshot held up and the sink stopped. */
    void runRelease(Map<String, String> sourceSettings) throws Exception {
        CompletableFuture<Void> locked = Background.run(() -> Sql.script(snapshotBlocker, LOCK_IN_MID_SNAPSHOT));
        pipeline.startSource(sourceSettings);
        locked.join();
        source.execute("TRUNCATE staging", "INSERT INTO staging VALUES (2)");
        pipeline.awaitRecords(topic("staging"), records -> records.stream().anyMatch(r -> r.op().equals("c")));
        pipeline.startSink(sinkSettings());
        pipeline.awaitEqual("counter", "journal", "notes", "staging");

        Background.sideBySide(this::acceptAGapAtTheSource, pipeline.sinkConnector()::stop);
        acknowledgeAGapAtTheSink();
        source.execute("ALTER TABLE notes RENAME body TO content", "UPDATE notes SET content = 'renamed'");
        pipeline.awaitRows("SELECT content FROM notes", "renamed");
        releasedEvents = sampleEvents();
        releasedTriggers = source.rows(TRIGGERS);

        TestDatabase role = source.asNewRole();
        source.execute("GRANT ALL ON ALL TABLES IN SCHEMA public TO " + role.user());
        application = new Application(role);
        awaitLiveWrites();
        pipeline.sinkConnector().stop();
        Sql.script(longTransaction, "BEGIN; INSERT INTO held SELECT generate_series(-300, 1)");
        pipeline.await(
                () -> assertThat(pipeline.lag()).as("the backlog in Kafka").isGreaterThan(20));
        assertSourceState();
        assertSinkState();
        releasedReloads = reloads();
        releasedEnds = Stack.topics().endOffsets(topics());
    }

    private void acceptAGapAtTheSource() {
        toggleTrigger(source, "staging", "");
        assertThat(pipeline.sourceConnector().awaitFailure()).contains("public.staging", "slotless.accept");
        source.execute("SELECT slotless.accept('public.staging')");
        pipeline.sourceConnector().restart();
    }

    /** Runs a write while the table's insert trigger is off. */
    static void toggleTrigger(TestDatabase database, String table, String write) {
        String trigger =
                database.value("SELECT tgname FROM pg_trigger WHERE tgrelid = '%s'::regclass AND tgname LIKE '%%insert'"
                        .formatted(table));
        database.execute("ALTER TABLE %1$s DISABLE TRIGGER %2$s; %3$s; ALTER TABLE %1$s ENABLE ALWAYS TRIGGER %2$s"
                .formatted(table, trigger, write));
    }

    private void acknowledgeAGapAtTheSink() throws Exception {
        source.execute("UPDATE notes SET body = 'never read'");
        int end = pipeline.awaitRecords(
                        topic("notes"),
                        records -> records.stream()
                                .anyMatch(r -> r.after().toString().contains("never read")))
                .size();
        Stack.topics()
                .admin()
                .deleteRecords(Map.of(new TopicPartition(topic("notes"), 0), RecordsToDelete.beforeOffset(end)))
                .all()
                .get();
        source.execute("UPDATE notes SET body = 'read'");
        TestConnector sink = pipeline.sinkConnector();
        sink.resume();
        assertThat(sink.awaitFailure()).contains("acknowledged_at");
        destination.execute("UPDATE cdc_gaps SET acknowledged_at = now()");
        sink.restart();
    }

    /** Waits until the destination has a transaction that the application has yet to begin. */
    void awaitLiveWrites() {
        String query = "SELECT n FROM counter";
        int now = Integer.parseInt(source.value(query));
        pipeline.await(() -> {
            application.check();
            assertThat(Integer.parseInt(destination.value(query))).isGreaterThan(now + 1);
        });
    }

    private void assertSinkState() {
        assertThat(destination.rows("SELECT source_table FROM cdc_generation WHERE generation > 0"))
                .contains("staging");
        assertThat(destination.value("SELECT columns FROM cdc_columns WHERE source_table = 'notes'"))
                .contains("content");
        assertThat(destination.rows("SELECT cause FROM cdc_gaps WHERE acknowledged_at IS NOT NULL"))
                .containsExactly("records_deleted");
        if (wholeTransactions) {
            assertThat(destination.rows("TABLE cdc_foreign_keys")).hasSize(1);
            assertThat(destination.rows(FOREIGN_KEY)).isEmpty();
        }
    }

    private void assertSourceState() {
        JsonNode offset = storedOffset();
        snapshotRows = offset.path("snapshot_rows").asInt();
        assertThat(offset.path("snapshot_table").asText()).contains("tasks");
        assertThat(snapshotRows).isBetween(1, TASKS - 1);
        assertThat(offset.has("generations")).isTrue();
        assertThat(source.rows("SELECT table_name, remedy FROM slotless.cdc_gaps"))
                .containsExactly("public.staging|accept");
        assertThat(source.rows("SELECT format FROM slotless.installation")).containsExactly("1");
    }

    private JsonNode storedOffset() {
        return pipeline.sourceConnector().offsets().findPath("offset");
    }

    /** While no source runs: a backlog of more than a page in the log, with events from before and after another rename. */
    void addBacklog() {
        source.execute(
                "INSERT INTO journal SELECT n % 50, 'backlog' FROM generate_series(1, 2100) n",
                "UPDATE notes SET content = 'before' WHERE id = 1",
                "ALTER TABLE notes RENAME content TO remark",
                "UPDATE notes SET remark = 'after' WHERE id = 1");
        assertThat(Integer.parseInt(source.value("SELECT events_held FROM slotless.connectors")))
                .as("the backlog in the log")
                .isGreaterThan(2100);
    }

    void unblockSnapshot() throws SQLException {
        Sql.script(snapshotBlocker, "COMMIT");
    }

    /** Waits until the table of the long transaction is the only one with the release's triggers. */
    void awaitOtherTriggers() {
        TestPipeline.patiently("the new triggers")
                .untilAsserted(() -> assertThat(source.rows(TRIGGERS))
                        .hasSameSizeAs(releasedTriggers)
                        .filteredOn(releasedTriggers::contains)
                        .singleElement()
                        .asString()
                        .startsWith("held|"));
    }

    void commitLongTransaction() throws SQLException {
        Sql.script(longTransaction, "INSERT INTO held VALUES (2); COMMIT");
    }

    /** Ends the application's writes once the upgrade is complete. */
    void awaitUpgraded() {
        pipeline.await(() -> {
            application.check();
            assertThat(source.rows(TRIGGERS))
                    .hasSameSizeAs(releasedTriggers)
                    .doesNotContainAnyElementsOf(releasedTriggers);
            assertThat(source.value("SELECT format FROM slotless.installation")).isEqualTo("2");
            assertThat(source.rows("SELECT relname, relkind FROM pg_class WHERE relname ~ '^cdc_events(_0)?$'"))
                    .as("the release's table is dropped once it is drained")
                    .containsExactly("cdc_events|v");
        });
        source.execute("INSERT INTO held VALUES (3)");
        awaitLiveWrites();
        application.close();
    }

    void assertNothingLostOrRepeated() {
        awaitEqual();
        assertThat(destination.rows("TABLE faults")).isEmpty();
        assertThat(destination.rows("SELECT remark FROM notes WHERE id = 1")).containsExactly("after");
        assertThat(destination.rows(FOREIGN_KEY)).isEqualTo(source.rows(FOREIGN_KEY));
        if (wholeTransactions) {
            assertThat(destination.rows("TABLE cdc_foreign_keys")).isEmpty();
        }
        List<TopicRecord> records = records();
        assertThat(records).noneMatch(record -> record.value().toString().contains("confidential"));
        assertThat(records.stream()
                        .filter(record ->
                                table(record).equals("counter") && record.op().equals("u"))
                        .map(record -> record.after().path("n").asInt()))
                .as("the counter's values in Kafka")
                .isEqualTo(numbers(1, Integer.parseInt(source.value("SELECT n FROM counter"))));
    }

    void assertNothingReloaded() {
        assertThat(reloads()).isEqualTo(releasedReloads);
        List<String> owed = new ArrayList<>();
        numbers(snapshotRows + 1, TASKS).forEach(id -> owed.add("r tasks " + id));
        owed.add("r users 1");
        assertThat(records().stream()
                        .filter(record -> record.op().matches("r|t"))
                        .filter(record -> record.raw().offset()
                                >= releasedEnds.getOrDefault(
                                        new TopicPartition(record.raw().topic(), 0), 0L))
                        .map(record -> record.op() + " " + table(record) + " "
                                + record.key().path("id")))
                .as("snapshot rows and truncates since the upgrade")
                .containsExactlyInAnyOrderElementsOf(owed);
    }

    /** Every snapshot request, gap and generation on both sides. */
    private List<String> reloads() {
        List<String> found = new ArrayList<>(source.rows("""
                SELECT concat_ws(' ', 'snapshot', request_id, reason) FROM slotless.cdc_snapshots
                UNION ALL SELECT concat_ws(' ', 'gap', gap_id, cause, remedy) FROM slotless.cdc_gaps
                UNION ALL SELECT concat_ws(' ', 'generation', table_id, generation) FROM slotless.cdc_subscriptions
                ORDER BY 1"""));
        found.addAll(destination.rows("""
                SELECT concat_ws(' ', 'gap', cause, detected_at, acknowledged_at) FROM cdc_gaps
                UNION ALL SELECT concat_ws(' ', 'generation', stream, source_table, generation) FROM cdc_generation
                WHERE generation > 0
                ORDER BY 1"""));
        found.add(storedOffset().path("generations").asText());
        return found;
    }

    void assertTheLogReadsAsBefore() throws SQLException {
        assertThat(sampleEvents()).isEqualTo(releasedEvents);
    }

    /** The released columns of the log, and what they hold for some writes that are then rolled back. */
    private List<String> sampleEvents() throws SQLException {
        List<String> sample = new ArrayList<>(source.rows("""
                SELECT attname, atttypid::regtype FROM pg_attribute
                WHERE attrelid = 'slotless.cdc_events'::regclass AND attnum BETWEEN 1 AND 11 ORDER BY attnum"""));
        try (Connection connection = source.connect()) {
            Sql.script(connection, """
                    BEGIN;
                    INSERT INTO people VALUES (-1, 'confidential', 'a "b", c');
                    UPDATE people SET name = NULL WHERE id = -1;
                    INSERT INTO sales VALUES (-1, 2);
                    DELETE FROM sales WHERE id = -1""");
            List<String> events = Sql.list(connection, """
                    SELECT ROW(table_id, partition_id, operation, record_id, changed_data, columns)::text
                    FROM slotless.cdc_events WHERE txid = pg_current_xact_id() ORDER BY event_id""", row -> row.getString(1));
            assertThat(events).hasSize(4);
            sample.addAll(events);
            Sql.script(connection, "ROLLBACK");
        }
        return sample;
    }

    /** The drop fails if hstore is gone, or anything depends on it. */
    void assertFreeOfHstore() {
        source.execute("DROP EXTENSION hstore", """
                UPDATE counter SET n = n + 1;
                UPDATE orders SET paid = NOT paid WHERE id < 5;
                UPDATE people SET name = 'without hstore' WHERE id < 5;
                DELETE FROM sales WHERE id < 5""");
        awaitEqual();
        assertThat(reloads()).isEqualTo(releasedReloads);
    }

    /** The release's triggers make some versions of PostgreSQL refuse these. */
    void assertMigrationsPass() {
        destination.execute("DROP FUNCTION audit CASCADE");
        source.execute(
                "ALTER TABLE staging ADD COLUMN added int DEFAULT 7",
                "ALTER TABLE counter ALTER n TYPE bigint",
                "ALTER TABLE people ALTER secret TYPE varchar(20)",
                "INSERT INTO staging VALUES (3)",
                "UPDATE counter SET n = 5000000000");
        awaitEqual();
    }

    void assertTheCommandsPass() {
        Run.slotless(pipeline, "verify").exits(0);
        Run.slotless(pipeline, "status", "--interval", "1").exits(0);
    }

    private void awaitEqual() {
        pipeline.awaitEqual("counter", "held", "journal", "notes", "sales", "staging", "tasks", "users");
        awaitRows("TABLE orders ORDER BY id", "SELECT * FROM orders WHERE paid ORDER BY id");
        awaitRows("TABLE people ORDER BY id", "SELECT id, NULL, name FROM people ORDER BY id");
    }

    private void awaitRows(String inDestination, String inSource) {
        pipeline.awaitRows(inDestination, source.rows(inSource).toArray(String[]::new));
    }

    private List<TopicRecord> records() {
        return topics().stream()
                .flatMap(topic -> pipeline.records(topic).stream())
                .toList();
    }

    private static String table(TopicRecord record) {
        return record.source().path("table").asText();
    }

    private static List<Integer> numbers(int first, int last) {
        return IntStream.rangeClosed(first, last).boxed().toList();
    }

    @Override
    public void close() throws SQLException {
        try (pipeline;
                snapshotBlocker;
                longTransaction) {
            if (application != null) {
                application.close();
            }
        }
    }
}
