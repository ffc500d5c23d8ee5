package dev.slotless.bench;

import dev.slotless.cli.terminal.CommandFailedException;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** The longest that a write to a partitioned table takes while the table gets its triggers. It needs no Kafka. */
final class InstallStall implements Experiment {
    private static final String TABLE = """
            CREATE TABLE sales (part integer, id bigint, PRIMARY KEY (part, id)) PARTITION BY LIST (part);
            DO $$ BEGIN FOR i IN 1..%d LOOP
                EXECUTE format('CREATE TABLE sales_%%s PARTITION OF sales FOR VALUES IN (%%1$s)', i);
            END LOOP; END $$""";

    private static final String INSERT = "INSERT INTO sales VALUES (?, ?)";

    private final Testbed testbed;

    InstallStall(Testbed testbed) {
        this.testbed = testbed;
    }

    @Override
    public Sample run(Contender contender, int partitions, Profiler profiler) {
        try (ScratchDatabase database = ScratchDatabase.create(testbed.source, testbed.newName());
                Connection writer = testbed.source.connectAsSuperuser(database.name)) {
            database.execute(TABLE.formatted(partitions));
            Triggers triggers = new Triggers(testbed, contender, database);
            // Neither the disk nor a partition's first use is to count as a stall.
            Sql.script(writer, "SET synchronous_commit = off");
            Sql.script(writer, "INSERT INTO sales SELECT generate_series(1, " + partitions + "), 0");

            long start = System.nanoTime();
            CompletableFuture<?> install = CompletableFuture.runAsync(triggers::install);
            long longest = 0;
            for (long id = 1; !install.isDone(); id++) {
                long before = System.nanoTime();
                Sql.execute(writer, INSERT, (int) (1 + id % partitions), id);
                longest = Math.max(longest, System.nanoTime() - before);
                Sql.script(writer, "SELECT pg_sleep(0.001)");
            }
            install.join();
            double seconds = (System.nanoTime() - start) / 1e9;

            requireAllTriggers(contender, database, partitions);
            return new Sample(
                    Sample.count(partitions, "partitions"),
                    Map.of(Figure.STALL, longest / 1e6, Figure.SECONDS, seconds));
        } catch (SQLException | CompletionException e) {
            throw new CommandFailedException(
                    "Adding the triggers of " + contender + " under writes failed: " + e.getMessage());
        }
    }

    /** Whatever the script left for later would be missing from the figure. */
    private static void requireAllTriggers(Contender contender, ScratchDatabase database, int partitions) {
        long triggers = database.number("""
                SELECT count(*) FROM pg_trigger JOIN pg_inherits ON inhrelid = tgrelid
                WHERE inhparent = 'sales'::regclass AND tgenabled = 'A'""");
        if (triggers < 4L * partitions) {
            throw new CommandFailedException(
                    "The script of " + contender + " left partitions without their four triggers.");
        }
    }
}
