package dev.slotless.record;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.code_intelligence.jazzer.mutation.annotation.NotNull;
import java.util.Set;
import org.junit.jupiter.params.provider.ValueSource;

class MarkFuzzTest {
    @ValueSource(strings = {"tx_end,window_end", "loading,later,,loaded", "key_change,transactional,tx_ended"})
    @FuzzTest
    void aMarkIsSetJustWhereItsWordIsListed(@NotNull String words) {
        Set<Mark> marks = Mark.parse(words);
        for (Mark mark : Mark.values()) {
            assertThat(marks.contains(mark))
                    .isEqualTo(("," + words + ",").contains("," + Mark.format(Set.of(mark)) + ","));
        }
        assertThat(Mark.parse(Mark.format(marks))).isEqualTo(marks);
    }
}
