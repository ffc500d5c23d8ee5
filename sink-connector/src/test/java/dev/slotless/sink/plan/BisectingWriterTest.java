package dev.slotless.sink.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BisectingWriterTest {
    private final MemoryRowStore store = new MemoryRowStore();

    private BisectingWriter walk(boolean mayWait, String... changes) {
        BisectingWriter walk = new BisectingWriter(
                new FoldWriter(store, false, new HealedRows(new LongAdder()), () -> 0), mayWait, false);
        walk.write(SampleTables.bind(changes));
        return walk;
    }

    private static List<Long> held(BisectingWriter walk) {
        return walk.held().stream().map(change -> change.origin().offset()).toList();
    }

    private static long rejected(BisectingWriter walk) {
        return walk.rejected().orElseThrow().change().origin().offset();
    }

    @Test
    void itStopsAtTheFirstBadValueWithAllBeforeItWritten() {
        BisectingWriter walk = walk(true, "c 1", "c 2", "c 3,bad", "c 4", "c 5,bad");

        assertThat(walk.failed()).isTrue();
        assertThat(rejected(walk)).isEqualTo(2);
        assertThat(store.rows("t")).containsExactly("1", "2");
    }

    @Test
    void aViolatedForeignKeyFailsItOnlyIfChangesMayNotWait() {
        assertThat(walk(false, "child: c 1,9").failed()).isTrue();
        assertThat(walk(true, "child: c 1,9").failed()).isFalse();
    }

    @Test
    void aChangeDoesNotOvertakeAHeldOneOfItsRow() {
        store.with("parent", "1").with("child", "5,1");

        BisectingWriter walk = walk(
                true,
                "parent: d 1",
                "parent: c 2",
                "child: c 6,9",
                "child: c 7,2",
                "parent: c 1,new",
                "child: d 6",
                "child: c 8,8");

        assertThat(held(walk)).containsExactly(0L, 2L, 4L, 5L, 6L);
        assertThat(store.rows("child")).containsExactly("5,1", "7,2");
    }

    @Test
    void nothingPassesAHeldTruncateOfItsTableAndATruncatePassesNothing() {
        store.with("parent", "1").with("child", "5,1");

        assertThat(held(walk(true, "parent: t", "parent: c 2"))).containsExactly(0L, 1L);
        assertThat(held(walk(true, "child: c 6,9", "child: c 7,9", "child: t", "parent: u 7,?")))
                .startsWith(0L, 1L, 2L);
    }

    @Test
    void onceAHeldParentsKeyIsGivenOutAgainEverythingWaits() {
        store.with("owner", "1");

        BisectingWriter walk = walk(true, "owner: d 1", "c 1", "owner: c 1", "item: c 5,1");

        assertThat(held(walk)).containsExactly(0L, 2L, 3L);
        assertThat(walk.rejected()).isEmpty();
    }

    @Test
    void theFirstViolatedForeignKeyIsReportedBeforeWhatMayFollowFromIt() {
        assertThat(rejected(walk(true, "u 1,?", "child: c 1,9", "child: c 2,9")))
                .isEqualTo(1);
    }

    @Test
    void afterTwoThousandRejectionsInARowTheRestIsHeldUntried() {
        String[] changes = IntStream.rangeClosed(0, 2_000)
                .mapToObj(id -> id < 2_000 ? "u " + id + ",?" : "heap: c 1")
                .toArray(String[]::new);

        assertThat(walk(true, changes).held()).hasSize(2_001);
    }
}
