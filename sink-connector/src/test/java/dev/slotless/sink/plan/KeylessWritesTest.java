package dev.slotless.sink.plan;

import static dev.slotless.record.Mark.LOADING;
import static dev.slotless.sink.SampleChange.change;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.slotless.sink.decode.RecordRefusedException;
import org.junit.jupiter.api.Test;

class KeylessWritesTest {
    private final SampleWriter sink = SampleWriter.rows();

    @Test
    void eachChangeTakesOneOfSeveralEqualRows() {
        sink.store.with("log", "1,a", "1,a", "1,a", "1,a");

        sink.commit("log: d 1,a", "log: u 1,a>1,b", "log: d 1,a");

        assertThat(sink.store.rows("log")).containsExactly("1,a", "1,b");
        assertThat(sink.store.writes).containsExactly("DELETE_AT 2", "UPDATE_AT 1");
    }

    @Test
    void anUpdateThatMissesItsRowInsertsTheNewOneAndADeleteDoesNothing() {
        sink.commit("log: u 1,a>1,b", "log: d 2,a");

        assertThat(sink.store.rows("log")).containsExactly("1,b");
        assertThat(sink.healed.sum()).isEqualTo(2);
    }

    @Test
    void aMissDuringASnapshotIsNotCountedAsHealed() {
        sink.commit(change("log: u 1,a>1,b").marked(LOADING));

        assertThat(sink.store.rows("log")).containsExactly("1,b");
        assertThat(sink.healed.sum()).isZero();
    }

    @Test
    void aRowThatOmitsAValueIsABadRecord() {
        assertThatThrownBy(() -> sink.commit("log: u 1,a>1,?"))
                .isInstanceOfSatisfying(
                        RecordRefusedException.class,
                        e -> assertThat(e.isBadRecord()).isTrue())
                .hasMessageContaining("has no key");
    }

    @Test
    void aRowWhoseIdentityChangesIsDeletedAndInserted() {
        sink.store.with("log_ids", "1,7", "2,8");

        sink.commit("log_ids: u 1,7>1,9", "log_ids: u 2,8>3,8");

        assertThat(sink.store.writes).containsExactly("DELETE_AT 1", "UPDATE_AT 1", "INSERT 1");
        assertThat(sink.store.rows("log_ids")).containsExactly("1,9", "3,8");
    }
}
