package dev.slotless.source.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.record.Operation;
import dev.slotless.record.Position;
import dev.slotless.source.catalog.SampleLayouts;
import dev.slotless.source.catalog.TableLayout;
import dev.slotless.source.catalog.TextRow;
import dev.slotless.source.publish.ChangeEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class PartitionMoveMergerTest {
    private static final TableLayout LAYOUT = SampleLayouts.of("int4", "text", false);
    private static final TextRow OLD = new TextRow(new String[] {"1", "east"});
    private static final TextRow NEW = new TextRow(new String[] {"1", "west"});
    private static final ChangeEvent DELETE = change(Operation.DELETE, OLD, null, 700, 1);
    private static final ChangeEvent INSERT = change(Operation.CREATE, null, NEW, 700, 2);
    private static final ChangeEvent MOVE = change(Operation.UPDATE, OLD, NEW, 700, 3);
    private static final ChangeEvent MERGED = change(Operation.UPDATE, OLD, NEW, 700, 1);

    private final List<ChangeEvent> published = new ArrayList<>();

    @Test
    void aMoveBecomesOneUpdateAtTheDeletesPosition() throws InterruptedException {
        move(MOVE, Set.of());

        assertThat(published).containsExactly(MERGED);
    }

    @Test
    void aMoveOfAnotherTransactionMergesNothing() throws InterruptedException {
        move(change(Operation.UPDATE, OLD, NEW, 701, 3), Set.of());

        assertThat(published).containsExactly(DELETE, INSERT);
    }

    @Test
    void aMoveOfOtherRowsMergesNothing() throws InterruptedException {
        move(change(Operation.UPDATE, NEW, NEW, 700, 3), Set.of());
        move(change(Operation.UPDATE, OLD, OLD, 700, 3), Set.of());

        assertThat(published).containsExactly(DELETE, INSERT, DELETE, INSERT);
    }

    @Test
    void skippingDeletesAndInsertsKeepsAMove() throws InterruptedException {
        move(MOVE, Set.of(Operation.DELETE, Operation.CREATE));

        assertThat(published).containsExactly(MERGED);
    }

    @Test
    void skippingUpdatesSkipsAMove() throws InterruptedException {
        move(MOVE, Set.of(Operation.UPDATE));

        assertThat(published).isEmpty();
    }

    @Test
    void aDeleteFromAnUnpartitionedTableIsNotHeldBack() throws InterruptedException {
        new PartitionMoveMerger(published::add, Set.of()).add(DELETE, false);

        assertThat(published).containsExactly(DELETE);
    }

    @Property(seed = "1", tries = 300)
    void withoutMoveEventsEveryChangeIsPublishedInOrder(@ForAll @Size(max = 12) List<@IntRange(max = 5) Integer> kinds)
            throws InterruptedException {
        List<ChangeEvent> output = new ArrayList<>();
        PartitionMoveMerger merger = new PartitionMoveMerger(output::add, Set.of());
        List<Operation> operations = List.of(Operation.DELETE, Operation.CREATE, Operation.UPDATE);
        List<ChangeEvent> input = new ArrayList<>();

        for (int kind : kinds) {
            ChangeEvent change = change(operations.get(kind % 3), OLD, NEW, 700, input.size());
            input.add(change);
            merger.add(change, kind < 3);
        }
        merger.flush();

        assertThat(output).isEqualTo(input);
    }

    private void move(ChangeEvent move, Set<Operation> skipped) throws InterruptedException {
        PartitionMoveMerger merger = new PartitionMoveMerger(published::add, skipped);
        merger.add(DELETE, true);
        merger.add(INSERT, true);
        merger.addMove(move);
        merger.flush();
    }

    private static ChangeEvent change(
            Operation operation, @Nullable TextRow before, @Nullable TextRow after, long txid, long event) {
        return new ChangeEvent(LAYOUT, operation, before, after, new Position(1, 99, txid, event, 0), 0, 0);
    }
}
