package dev.slotless.sink.plan;

import static dev.slotless.record.Mark.KEY_CHANGE;
import static dev.slotless.sink.SampleChange.change;
import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.sink.SampleChange;
import dev.slotless.sink.decode.Change;
import dev.slotless.sink.plan.ChangeWriter.ForeignKeyPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Whatever the batch boundaries, folded writes leave what the changes would have left one by one. */
class WritePathTest {
    private static final List<String> UNLINKED = List.of("t", "heap", "log");

    private static void assertCopies(boolean wholeTransactions, List<String> tables, long seed) {
        Random random = new Random(seed);
        SampleSource source = new SampleSource(random);
        source.run(25, tables);
        source.run(25, tables);
        SampleWriter sink = new SampleWriter(wholeTransactions, true, ForeignKeyPolicy.KEEP);
        CommitBuffer buffer = CommitBuffer.create(wholeTransactions);
        int meanBatch = 1 + random.nextInt(30);

        for (int offset = 0; offset < source.changes.size(); offset++) {
            Change change = source.changes.get(offset).at(offset);
            buffer.add(change.origin(), change, false);
            if (random.nextInt(meanBatch) == 0) {
                buffer.take(false).ifPresent(sink::write);
            }
        }
        buffer.take(true).ifPresent(sink::write);

        sink.store.rollBack();
        tables.forEach(table -> assertThat(sink.store.rows(table)).as(table).isEqualTo(source.rows(table)));
    }

    @Property(seed = "1", tries = 40)
    void rowsModeCopiesTheSourceWithoutAMismatch(@ForAll long seed) {
        assertCopies(false, UNLINKED, seed);
    }

    @Property(seed = "1", tries = 40)
    void transactionsModeCopiesTheSourceWithoutAMismatch(@ForAll long seed) {
        assertCopies(true, UNLINKED, seed);
    }

    @Property(seed = "1", tries = 40)
    void aForeignKeyNeverStopsTheCopyOfAValidSource(@ForAll long seed) {
        assertCopies(true, List.of("parent", "child"), seed);
    }

    @Property(seed = "1", tries = 40)
    void theDestinationsCascadeTakesNoRowThatTheSourceKept(@ForAll long seed) {
        assertCopies(true, List.of("owner", "item"), seed);
    }

    @Property(seed = "1", tries = 60)
    void changesThatFitNoTableHealAsTheyWouldOneByOne(@ForAll long seed, @ForAll boolean mayWait) {
        Random random = new Random(seed);
        SampleWriter single = new SampleWriter(mayWait, false, ForeignKeyPolicy.KEEP);
        SampleWriter folded = new SampleWriter(mayWait, false, ForeignKeyPolicy.KEEP);
        String table = UNLINKED.get(random.nextInt(UNLINKED.size()));

        for (int batches = 0; batches < 3; batches++) {
            List<SampleChange> batch = new ArrayList<>();
            for (int size = 1 + random.nextInt(10); size > 0; size--) {
                SampleChange[] statement = anyStatement(table, random);
                single.commit(statement);
                batch.addAll(List.of(statement));
            }
            folded.commit(batch.toArray(SampleChange[]::new));
        }

        assertThat(folded.store.rows(table)).isEqualTo(single.store.rows(table));
        assertThat(folded.healed.sum()).isEqualTo(single.healed.sum());
    }

    private static SampleChange[] anyStatement(String table, Random random) {
        int key = random.nextInt(3);
        String old = key + "," + random.nextInt(2);
        String value = "," + random.nextInt(2);
        char code = "cudrm".charAt(random.nextInt(table.equals("log") ? 4 : 5));
        if (code == 'm') {
            int other = (key + 1 + random.nextInt(2)) % 3;
            return new SampleChange[] {
                change(table + ": d " + old).marked(KEY_CHANGE),
                change(table + ": c " + other + value).marked(KEY_CHANGE)
            };
        }
        return new SampleChange[] {change(table + ": " + code + " " + old + (code == 'u' ? ">" + key + value : ""))};
    }
}
