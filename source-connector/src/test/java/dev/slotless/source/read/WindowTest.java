package dev.slotless.source.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.record.Position;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;

class WindowTest {
    @Property(seed = "1", tries = 200)
    void aWindowHoldsItsEventsAndThenItsSnapshotRows(
            @ForAll @LongRange(min = 1, max = 1L << 55) long lastEvent,
            @ForAll @LongRange(min = 3, max = 1L << 55) long txid,
            @ForAll @LongRange(min = 1, max = 1L << 55) long row) {
        Window window = new Window(7, lastEvent, true);

        assertThat(List.of(
                        window.start(),
                        new Position(7, lastEvent, txid, lastEvent, 3),
                        window.chunkRow(row),
                        window.chunkRow(row + 1),
                        window.end(),
                        new Window(8, 0, true).start()))
                .isSorted()
                .doesNotHaveDuplicates();
    }
}
