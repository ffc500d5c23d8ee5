package dev.slotless.bench;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

class OptionsTest {
    private static Plan plan(String... arguments) {
        Options options = new Options();
        CommandLine command = new CommandLine(options);
        command.parseArgs(arguments);
        return options.plan(command);
    }

    @Test
    void byDefaultEverythingRunsAtFullSize() {
        assertThat(plan())
                .isEqualTo(new Plan(List.of(Measure.values()), EnumSet.allOf(Contender.class), null, 1, false));
    }

    @Test
    void measuresRunOnceEachAndInTheirOwnOrder() {
        assertThat(plan("--only", "tenfold,latency-tuned", "--only", "tenfold").measures())
                .containsExactly(Measure.LATENCY_TUNED, Measure.TENFOLD);
    }

    @Test
    void aMeasureWithoutAChosenContenderIsLeftOut() {
        assertThat(plan("--contenders", "logical").measures()).containsExactly(Measure.BACKLOG);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --only=speed                     | --only does not know 'speed'. Choose from: trigger, wal,
            --only=,                         | --only does not know ''
            --contenders=slotless,mysql      | --contenders does not know 'mysql'. Choose from: slotless,
            --only=idle --contenders=logical | nobody for the measure idle. Add one of: slotless.
            --repeats=0                      | --repeats is 0, but must be at least 1
            --scale=0                        | --scale is 0.0, but must be above 0
            --scale=2                        | --scale is 2.0
            --scale=NaN                      | --scale is NaN
            """)
    void aBadOptionIsNamedWithItsRemedy(String arguments, String message) {
        assertThatThrownBy(() -> plan(arguments.split(" ", -1)))
                .isInstanceOf(ParameterException.class)
                .hasMessageContaining(message);
    }

    @Test
    void theHelpNamesEveryChoice() {
        String help = new CommandLine(new Options()).setUsageHelpWidth(500).getUsageMessage();

        assertThat(help).contains(names(Measure.values()), names(Contender.values()));
    }

    private static String names(Enum<?>[] constants) {
        return Stream.of(constants).map(Options::spelling).collect(joining(", "));
    }

    @Test
    void contendersAlternateUntilTheirRepeatsAreUsedUp() {
        Entry often = new Entry(Contender.SLOTLESS, 1, 3);
        Entry once = new Entry(Contender.LOGICAL, 1, 1);

        assertThat(Rounds.turns(List.of(often, once), plan())).containsExactly(often, once, often, often);
        assertThat(Rounds.turns(List.of(often, once), plan("--repeats=2"))).containsExactly(often, once, often, once);
    }
}
