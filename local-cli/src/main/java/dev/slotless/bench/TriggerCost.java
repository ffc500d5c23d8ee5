package dev.slotless.bench;

import dev.slotless.cli.terminal.CommandFailure;
import dev.slotless.source.install.Scripts;
import java.sql.PreparedStatement;
import java.util.EnumMap;
import java.util.Map;

/** The CPU that the writer's backend spends on an update. It needs no Kafka. */
final class TriggerCost implements Experiment {
    private static final int ROWS_PER_SINGLE_UPDATE = 20;

    private static final String PLAIN_TRIGGER = """
            CREATE TABLE events (
                event_id bigserial PRIMARY KEY, operation text, record_id integer, changed_data jsonb,
                created_at timestamptz DEFAULT now());
            CREATE FUNCTION log_change() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                INSERT INTO events (operation, record_id, changed_data) VALUES (TG_OP, NEW.id, to_jsonb(NEW));
                RETURN NULL;
            END $$;
            CREATE TRIGGER log_change AFTER UPDATE ON employees FOR EACH ROW EXECUTE FUNCTION log_change()
            """;

    private final Testbed testbed;
    private final Map<Contender, Origin> origins = new EnumMap<>(Contender.class);

    TriggerCost(Testbed testbed) {
        this.testbed = testbed;
    }

    @Override
    public Sample run(Contender contender, int rows, Profiler profiler) {
        Origin origin = origins.computeIfAbsent(contender, unused -> prepare(contender, rows));
        Database database = origin.database;
        String update = "UPDATE employees SET " + origin.shape.update();
        int singles = Math.max(1, rows / ROWS_PER_SINGLE_UPDATE);
        long backend = Long.parseLong(database.text("SELECT pg_backend_pid()"));
        database.execute("VACUUM ANALYZE employees");
        long logged = logged(contender, database);

        double start = Cpu.ofBackend(backend);
        updateOneByOne(database, update + " WHERE id = ?", singles);
        double between = Cpu.ofBackend(backend);
        database.execute(update);
        double end = Cpu.ofBackend(backend);

        if (contender != Contender.NO_TRIGGER && logged(contender, database) - logged != singles + rows) {
            throw new CommandFailure("The trigger of " + contender + " did not log each update once.");
        }
        return new Sample(
                Sample.count(singles, "single, ") + Sample.count(rows, "in bulk"),
                Map.of(Figure.SINGLE, (between - start) * 1e6 / singles, Figure.BULK, (end - between) * 1e6 / rows));
    }

    private Origin prepare(Contender contender, int rows) {
        Origin origin = new Origin(testbed, Shape.employees());
        origin.database.execute(origin.shape.insert("employees", 1, rows));
        if (contender == Contender.PLAIN_TRIGGER) {
            origin.database.execute(PLAIN_TRIGGER);
        } else if (contender == Contender.SLOTLESS) {
            String script = Scripts.install(Settings.source(contender, Tuning.DEFAULTS, origin.database));
            // The last block commits as it goes, which it can only when it is sent by itself.
            int last = script.lastIndexOf("DO $tables$");
            origin.database.execute(script.substring(0, last), script.substring(last));
        }
        return origin;
    }

    private static void updateOneByOne(Database database, String sql, int count) {
        database.run(session -> {
            try (PreparedStatement update = session.prepareStatement(sql)) {
                for (int id = 1; id <= count; id++) {
                    update.setInt(1, id);
                    update.execute();
                }
            }
        });
    }

    private static long logged(Contender contender, Database database) {
        String log = contender == Contender.SLOTLESS ? "slotless.cdc_events" : "events";
        return contender == Contender.NO_TRIGGER
                ? 0
                : Long.parseLong(database.text("SELECT count(*) FROM " + log + " WHERE operation = 'UPDATE'"));
    }

    @Override
    public void close() {
        origins.values().forEach(Origin::close);
    }
}
