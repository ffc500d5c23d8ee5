package dev.slotless.sink.plan;

import static dev.slotless.record.Mark.KEY_CHANGE;
import static dev.slotless.sink.SampleChange.change;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeyedWritesTest {
    private final SampleWriter sink = SampleWriter.transactions();

    private static Fold fold(String table, String operations) {
        String[] changes = operations
                .chars()
                .mapToObj(code -> table + ": " + (char) code + " 1,a")
                .toArray(String[]::new);
        return Fold.inRounds(SampleTables.bind(changes)).get(0).get(0);
    }

    private static WritePlan optimistic(String operations) {
        Fold fold = fold("t", operations);
        assertThat(KeyedWrites.allowsOptimistic(fold)).isTrue();
        WritePlan plan = new WritePlan(true);
        KeyedWrites.planOptimistic(fold, plan);
        return plan;
    }

    @ParameterizedTest
    @CsvSource({"u, UPDATE, 1", "udc, UPDATE, 1", "ud, DELETE, 1", "cud, DELETE, 0"})
    void aKeysFirstChangeTellsHowManyRowsToExpect(String operations, Write.Type type, int rows) {
        WritePlan plan = optimistic(operations);

        assertThat(plan.writes()).extracting(Write::type).containsExactly(type);
        assertThat(plan.accepts(new int[] {rows})).isTrue();
        assertThat(plan.accepts(new int[] {1 - rows})).isFalse();
    }

    @Test
    void onlyASnapshotsRowMayBeThereAlready() {
        assertThat(optimistic("cu").writes()).extracting(Write::type).containsExactly(Write.Type.INSERT);
        assertThat(optimistic("ru").writes()).extracting(Write::type).containsExactly(Write.Type.UPSERT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"cc", "uc", "du", "ddc", "rc"})
    void changesThatContradictEachOtherAreChecked(String operations) {
        assertThat(fold("t", operations).contradictions()).isOne();
        assertThat(KeyedWrites.allowsOptimistic(fold("t", operations))).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"heap", "ruled", "item"})
    void aTableWithoutAUniqueIndexOrWithRulesOrCascadesIsChecked(String table) {
        assertThat(KeyedWrites.allowsOptimistic(fold(table, "c"))).isFalse();
    }

    @Test
    void aNullInTheKeyIsCheckedSinceNoIndexWouldRefuseItsDouble() {
        sink.commit("c ,a");
        sink.commit("c ,b");

        assertThat(sink.store.writes).containsExactly("UPSERT 1", "UPSERT 1");
    }

    @Test
    void aTableThatIsAsTheSourcesWasCostsNoLookupAndDeletesGoFirst() {
        sink.store.with("t", "1,a", "2,a");

        sink.commit("c 3,a", "u 1,b", "d 2");

        assertThat(sink.store.writes).containsExactly("DELETE 1", "UPDATE 1", "INSERT 1");
        assertThat(sink.store.lookups).isZero();
    }

    @Test
    void aLargeSnapshotChunkIsInsertedAndUpsertedIfARowIsThere() {
        sink.store.with("t", "7,old");

        sink.commit(IntStream.range(0, 100).mapToObj(id -> "r " + id + ",new").toArray(String[]::new));

        assertThat(sink.store.writes).containsExactly("INSERT 100", "UPSERT 100");
        assertThat(sink.store.rows("t")).hasSize(100).contains("7,new");
        assertThat(sink.healed.sum()).isZero();
    }

    @Test
    void aKeyChangeUpdatesItsRowAndKeepsNoOtherAtTheNewKey() {
        sink.store.with("t", "1,a", "3,b", "4,stale");

        sink.commit(
                change("d 1").marked(KEY_CHANGE),
                change("c 2,a").marked(KEY_CHANGE),
                change("d 3").marked(KEY_CHANGE),
                change("c 4,b").marked(KEY_CHANGE));

        assertThat(sink.store.writes).containsExactly("DELETE 1", "UPDATE_AT 1", "UPSERT 1");
        assertThat(sink.store.rows("t")).containsExactly("2,a", "4,b");
    }
}
