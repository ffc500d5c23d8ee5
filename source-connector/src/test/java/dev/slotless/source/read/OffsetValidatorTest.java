package dev.slotless.source.read;

import static dev.slotless.source.read.SampleReader.ofAnotherStream;
import static dev.slotless.source.read.SampleReader.offset;
import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.source.config.TaskShard;
import dev.slotless.source.publish.SourceOffset;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class OffsetValidatorTest {
    private static final TaskShard FIRST = new TaskShard(0, 2);
    private static final TaskShard SECOND = new TaskShard(1, 2);

    /** Its oldest kept window is 10. */
    private final SampleReader reader = new SampleReader();

    @Test
    void anOffsetInAKeptWindowHasNoGap() {
        assertThat(gap(offset(1, 11, 0), window(11), false)).isEmpty();
    }

    @Test
    void anOffsetOfAnotherStreamIsRefusedEvenIfItsWindowExists() {
        assertThat(gap(ofAnotherStream(offset(1, 11, 0)), window(11), false)).contains("another database");
    }

    @Test
    void aWindowFromADumpIsRefused() {
        assertThat(gap(offset(1, 11, 0), window(11), true)).contains("restored from a dump");
    }

    @Test
    void aWindowBelowTheLowWatermarkWasPruned() {
        assertThat(gap(offset(1, 9, 0), null, false)).contains("pruned");
    }

    @Test
    void theOldestKeptWindowCanBeResumedOnlyFromItsEnd() {
        SourceOffset within = offset(1, 10, 0);

        assertThat(gap(within, window(10), false)).contains("pruned");
        assertThat(gap(within.at(window(10).end()), window(10), false)).isEmpty();
    }

    @Test
    void aMissingWindowAboveTheLowWatermarkWasLost() {
        assertThat(gap(offset(1, 11, 0), null, false)).contains("failover");
    }

    @Test
    void anOffsetBeforeTheOriginPredatesStartingOver() {
        reader.originWindow = 10;

        assertThat(OffsetValidator.predatesStartOver(reader.row(), FIRST, offset(1, 9, 0)))
                .isTrue();
        assertThat(OffsetValidator.predatesStartOver(reader.row(), FIRST, offset(1, 10, 0)))
                .isFalse();
    }

    @Test
    void startingOverExcusesAnotherStreamExceptForTheFirstTask() {
        reader.originWindow = 10;
        SourceOffset foreign = ofAnotherStream(offset(1, 9, 0));

        assertThat(OffsetValidator.predatesStartOver(reader.row(), FIRST, foreign))
                .isFalse();
        assertThat(OffsetValidator.predatesStartOver(reader.row(), SECOND, foreign))
                .isTrue();
    }

    @Test
    void anIdleTaskSkipsTheWindowsDeliveredSinceItsOffset() {
        reader.deliveredPosition = offset(1, 5, 0).position();

        assertThat(OffsetValidator.continuesAtDeliveredWindow(reader.row(), offset(1, 5, 0)))
                .isTrue();
    }

    @Test
    void anOffsetThatWasSetBackSkipsNothing() {
        reader.deliveredPosition = offset(1, 5, 0).position();

        assertThat(OffsetValidator.continuesAtDeliveredWindow(reader.row(), offset(1, 4, 0)))
                .isFalse();
    }

    @Test
    void anOffsetNeverMovesBackToTheDeliveredWindow() {
        reader.deliveredPosition = offset(1, 11, 0).position();

        assertThat(OffsetValidator.continuesAtDeliveredWindow(reader.row(), offset(1, 11, 0)))
                .isFalse();
    }

    private String gap(SourceOffset offset, @Nullable Window window, boolean restored) {
        return OffsetValidator.findGap(reader.row(), offset, Optional.ofNullable(window), restored)
                .orElse("");
    }

    private static Window window(long id) {
        return new Window(id, 5, false);
    }
}
