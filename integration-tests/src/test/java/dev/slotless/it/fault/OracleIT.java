package dev.slotless.it.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.it.fault.Finding.Kind;
import dev.slotless.it.harness.Matrix;
import dev.slotless.it.harness.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Copies a real history into an audited database, with one fault planted, and expects the oracle to name that fault. */
@Tag(Matrix.ONCE)
class OracleIT {
    private static final History HISTORY = new History();

    @AutoClose
    private final TestDatabase destination = TestDatabase.create();

    /** What the destination is to commit, one list at a time. */
    private final List<List<RowVersion>> commits = HISTORY.transactions();

    private final List<RowVersion> last = commits.get(commits.size() - 1);

    @BeforeAll
    static void write() {
        try (TestDatabase source = TestDatabase.create();
                Writer writer = new Writer(source, HISTORY, 1)) {
            source.execute(WorkloadTable.DEFINITIONS);
            writer.openAccounts(WorkloadTable.LIVE_ACCOUNTS);
            writer.openAccounts(WorkloadTable.RELOADED_ACCOUNTS);
            for (int i = 0; i < 40; i++) {
                writer.transact();
            }
        }
    }

    @Test
    void aFaithfulCopyPasses() {
        assertThat(verdict(true)).isEmpty();
    }

    @Test
    void aTransactionThatIsLeftOutIsLost() {
        commits.remove(10);

        assertThat(verdict(false)).containsExactly(Kind.LOST);
    }

    @Test
    void aRepeatedInsertWithoutAKeyIsAppliedTwice() {
        commits.add(only(last, WorkloadTable.LIVE_ENTRIES).subList(0, 1));

        assertThat(verdict(true)).containsExactly(Kind.APPLIED_TWICE);
    }

    @Test
    void aRepeatedUpsertIsAppliedTwiceThoughTheTablesEndEqual() {
        commits.add(only(last, WorkloadTable.LIVE_ACCOUNTS));

        assertThat(verdict(true)).containsExactly(Kind.APPLIED_TWICE);
    }

    @Test
    void anOlderVersionGoesBackwardsThoughALaterOneHealsIt() {
        RowVersion update = only(last, WorkloadTable.RELOADED_ACCOUNTS).get(0);
        commits.add(List.of(firstChangeOfRow(update), update));

        assertThat(verdict(true)).containsExactly(Kind.WENT_BACKWARDS);
    }

    @Test
    void aRowThatReturnsAfterItsDeleteGoesBackwardsThoughItIsDeletedAgain() {
        RowVersion delete = HISTORY.latest(WorkloadTable.LIVE_ITEMS).values().stream()
                .filter(RowVersion::isDelete)
                .findFirst()
                .orElseThrow();
        commits.add(List.of(firstChangeOfRow(delete), delete));

        assertThat(verdict(true)).containsExactly(Kind.WENT_BACKWARDS);
    }

    @Test
    void aTransactionInTwoCommitsIsTorn() {
        commits.set(commits.size() - 1, last.subList(0, 2));
        commits.add(last.subList(2, last.size()));

        assertThat(verdict(true)).containsExactly(Kind.TORN);
    }

    @Test
    void aRowOfATransactionThatRolledBackWasNeverCommitted() {
        long tx = HISTORY.nextId();
        commits.add(List.of(new RowVersion(WorkloadTable.LIVE_ENTRIES, tx, 1, tx)));

        assertThat(verdict(true)).containsExactly(Kind.NEVER_COMMITTED);
    }

    private List<Kind> verdict(boolean wholeTransactions) {
        try (Replica replica = new Replica(destination)) {
            destination.execute(commits.stream().map(OracleIT::script).toArray(String[]::new));
            return Oracle.judge(HISTORY, replica, wholeTransactions).stream()
                    .map(Finding::kind)
                    .distinct()
                    .toList();
        }
    }

    private static String script(List<RowVersion> changes) {
        List<String> statements = new ArrayList<>(List.of("BEGIN"));
        for (RowVersion change : changes) {
            String sql;
            if (change.isDelete()) {
                sql = "DELETE FROM %1$s WHERE id = %2$d";
            } else if (change.table() == WorkloadTable.LIVE_ENTRIES && change.version() == 1) {
                sql = "INSERT INTO %1$s VALUES (%2$d, %3$d, %4$d)";
            } else {
                sql = "WITH found AS (UPDATE %1$s SET version = %3$d, tx = %4$d WHERE id = %2$d RETURNING id)"
                        + " INSERT INTO %1$s SELECT %2$d, %3$d, %4$d WHERE NOT EXISTS (TABLE found)";
            }
            statements.add(sql.formatted(change.table(), change.id(), change.version(), change.tx()));
        }
        return String.join(";", statements) + "; COMMIT";
    }

    private RowVersion firstChangeOfRow(RowVersion later) {
        return commits.stream()
                .flatMap(List::stream)
                .filter(change -> change.table() == later.table() && change.id() == later.id())
                .findFirst()
                .orElseThrow();
    }

    private static List<RowVersion> only(List<RowVersion> changes, WorkloadTable table) {
        return changes.stream().filter(change -> change.table() == table).toList();
    }
}
