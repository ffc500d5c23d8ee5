package dev.slotless.bench;

import static java.util.stream.Collectors.joining;

import java.util.function.UnaryOperator;

/**
 * Changes in transactions that go to the tables in turn. Of a table's every ten, six insert, three update and one
 * deletes. Updates and deletes start from the oldest row, so they fall ever further behind the inserts.
 */
record Backlog(Shape shape, int transactionRows, int rounds) {
    /** As near to so many changes as whole rounds of ten come. */
    static Backlog of(Shape shape, int changes) {
        int transactions = 10 * shape.tables().size();
        int rows = Math.max(1, Math.min(shape.transactionRows(), changes / transactions));
        return new Backlog(shape, rows, Math.max(1, changes / (transactions * rows)));
    }

    int changes() {
        return rounds * 10 * shape.tables().size() * transactionRows;
    }

    void write(ScratchDatabase database) {
        String range = " WHERE id BETWEEN low AND high";
        String body = step(6, table -> shape.insert(table, "low", "high"))
                + step(3, table -> "UPDATE " + table + " SET " + shape.update() + range)
                + step(1, table -> "DELETE FROM " + table + range);
        database.execute(
                "SET synchronous_commit = off",
                // A plan made while a table is small would go on scanning all of it.
                "SET enable_seqscan = off",
                "DO $$ DECLARE low int; high int; BEGIN FOR round IN 0..%d LOOP %s END LOOP; END $$"
                        .formatted(rounds - 1, body),
                "RESET ALL");
    }

    private String step(int transactions, UnaryOperator<String> statement) {
        String eachTable = shape.tables().stream()
                .map(table -> statement.apply(table) + "; COMMIT;")
                .collect(joining("\n"));
        return """
                FOR nth IN round * %1$d + 1..(round + 1) * %1$d LOOP
                    high := nth * %2$d;
                    low := high - %2$d + 1;
                    %3$s
                END LOOP;
                """.formatted(transactions, transactionRows, eachTable);
    }
}
