package dev.slotless.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SpreadTest {
    @Test
    void theMedianIsTheMiddleValueOrBetweenTheTwo() {
        assertThat(new Spread(List.of(7.0)).median()).isEqualTo(7);
        assertThat(new Spread(List.of(100.0, 1.0, 3.0)).median()).isEqualTo(3);
        assertThat(new Spread(List.of(100.0, 1.0, 4.0, 3.0)).median()).isEqualTo(3.5);
    }

    @Test
    void aPercentileIsTheValueOfTheNearestRank() {
        Spread spread =
                new Spread(IntStream.range(0, 150).mapToObj(i -> 150.0 - i).toList());

        assertThat(Stream.of(0, 50, 99, 100).map(spread::percentile)).containsExactly(1.0, 75.0, 149.0, 150.0);
    }
}
