package dev.slotless.sink.plan;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class FoldTest {
    /** A row is the offset of its first change. A plus parts folds, and a bar rounds. */
    private static String rounds(String... changes) {
        return Fold.inRounds(SampleTables.bind(changes)).stream()
                .map(round -> round.stream()
                        .map(fold -> fold.isTruncate()
                                ? "truncate"
                                : fold.changes().stream()
                                        .map(row -> String.valueOf(row.origin().offset()))
                                        .collect(joining(" ")))
                        .collect(joining(" + ")))
                .collect(joining(" | "));
    }

    @Test
    void theChangesOfOneKeyComeToOneRow() {
        assertThat(rounds("c 1,a", "c 2,a", "u 1,b", "d 2", "c 2,c")).isEqualTo("0 1");
    }

    @Test
    void anOmittedValueIsTakenFromTheChangeBefore() {
        Fold fold =
                Fold.inRounds(SampleTables.bind("u 1,a,?", "u 1,?,x")).get(0).get(0);

        assertThat(fold.changes())
                .singleElement()
                .satisfies(row -> assertThat(row.after()).containsExactly("1", "a", "x"));
    }

    @Test
    void aPartialRowDoesNotUndoADelete() {
        assertThat(rounds("d 1", "u 1,a,?")).isEqualTo("0 | 1");
    }

    @Test
    void aTruncateOutdatesOnlyWhatItsOwnTableHasFolded() {
        assertThat(rounds("c 1", "heap: c 1", "t", "c 2")).isEqualTo("truncate | 1 + 3");
    }

    @Test
    void withoutAKeyEqualRowsAllCountAndAChangeOfANewRowWaits() {
        assertThat(rounds("log: c 1", "log: c 1", "log: d 2", "log: d 1")).isEqualTo("0 1 2 | 3");
    }

    @Test
    void linkedTablesStayInStepAndAnyOtherGetsAheadAlone() {
        assertThat(rounds("parent: c 1", "child: d 1", "child: u 1,?")).isEqualTo("0 + 1 | 2");
        assertThat(rounds("parent: c 1", "d 1", "u 1,?")).isEqualTo("1 | 0 + 2");
    }

    @Test
    void nothingSharesARoundBehindAChangeThatGivesUpAReferencedValue() {
        assertThat(rounds("coded: u 1,a>1,a,x", "coded: u 2,b>2,c", "coded: c 3,b"))
                .isEqualTo("0 1 | 2");
    }

    @Test
    void withoutAKeyALookupWaitsForASnapshotsRowsHoweverTheyAreSpelled() {
        assertThat(rounds("log: r 1.0", "log: c 2", "log: d 1.00")).isEqualTo("0 1 | 2");
    }
}
