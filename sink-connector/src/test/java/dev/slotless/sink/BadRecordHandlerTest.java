package dev.slotless.sink;

import static dev.slotless.sink.SampleChange.PARTITION;
import static dev.slotless.sink.SampleChange.change;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.slotless.sink.decode.Change.Origin;
import dev.slotless.sink.decode.RecordRefusedException;
import dev.slotless.sink.postgres.DestinationException;
import dev.slotless.sink.postgres.SampleFailures;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

class BadRecordHandlerTest {
    private final List<SinkRecord> batch =
            LongStream.range(0, 6).mapToObj(change("c 1")::recordAt).toList();
    private final Map<Long, RuntimeException> faults = new HashMap<>();
    /** An offset alone is applied, one with "q" is queued, and one with "s" skipped. */
    private final List<String> done = new ArrayList<>();

    private final LongAdder count = new LongAdder();
    private Consumer<Origin> skipper = origin -> done.add("s" + origin.offset());

    private Future<Void> queue(SinkRecord record, Throwable error) {
        done.add("q" + record.kafkaOffset());
        return CompletableFuture.completedFuture(null);
    }

    /** The last fault in a batch is met first, as when decoding fails before a write does. */
    private BadRecordHandler handler(ErrantRecordReporter deadLetters) {
        Consumer<List<SinkRecord>> applier = records -> {
            records.stream()
                    .map(record -> faults.get(record.kafkaOffset()))
                    .filter(Objects::nonNull)
                    .reduce((one, next) -> next)
                    .ifPresent(fault -> {
                        throw fault;
                    });
            records.forEach(record -> done.add(String.valueOf(record.kafkaOffset())));
        };
        return new BadRecordHandler(applier, origin -> skipper.accept(origin), deadLetters, count);
    }

    private RuntimeException refuse(long offset, boolean bad) {
        faults.put(offset, new RecordRefusedException(new Origin(PARTITION, offset), null, "It is refused", bad));
        return faults.get(offset);
    }

    @Property(seed = "1", tries = 50)
    void eachRecordIsAppliedOrQueuedOnceAndInOrder(@ForAll @Size(6) List<@IntRange(max = 2) Integer> kinds) {
        faults.clear();
        done.clear();
        List<String> expected = new ArrayList<>();
        for (int offset = 0; offset < kinds.size(); offset++) {
            if (kinds.get(offset) == 1) {
                refuse(offset, true);
            } else if (kinds.get(offset) == 2) {
                // Fails the commit, and names no record.
                faults.put((long) offset, SampleFailures.withState("23514"));
            }
            expected.addAll(kinds.get(offset) == 0 ? List.of("" + offset) : List.of("q" + offset, "s" + offset));
        }

        handler(this::queue).apply(batch);

        assertThat(done).isEqualTo(expected);
    }

    @Test
    void withoutAQueueABadRecordStopsTheTaskAfterAllBeforeIt() {
        RuntimeException refusal = refuse(2, true);

        assertThatThrownBy(() -> handler(null).apply(batch)).isSameAs(refusal);
        assertThat(done).containsExactly("0", "1");
    }

    @Test
    void aRecordThatIsNotItselfAtFaultIsNeverQueued() {
        RuntimeException refusal = refuse(0, false);
        assertThatThrownBy(() -> handler(this::queue).apply(batch)).isSameAs(refusal);

        faults.put(0L, SampleFailures.withState("23503"));
        assertThatThrownBy(() -> handler(this::queue).apply(batch)).isInstanceOf(RecordRefusedException.class);

        faults.put(0L, SampleFailures.withState("08006"));
        assertThatThrownBy(() -> handler(this::queue).apply(batch)).isSameAs(faults.get(0L));
        assertThat(done).isEmpty();
    }

    @Test
    void aRecordThatTheQueueDidNotTakeIsNotSkipped() {
        refuse(0, true);
        BadRecordHandler handler =
                handler((record, error) -> CompletableFuture.failedFuture(new IllegalStateException("full")));

        assertThatThrownBy(() -> handler.apply(batch)).hasMessageContainingAll("did not take it", "full");
        assertThat(done).isEmpty();
    }

    @Test
    void anOutageBeforeTheSkipDoesNotQueueTheRecordTwice() {
        refuse(0, true);
        BadRecordHandler handler = handler(this::queue);
        Consumer<Origin> working = skipper;
        skipper = origin -> {
            throw SampleFailures.withState("08006");
        };
        assertThatThrownBy(() -> handler.apply(batch)).isInstanceOf(DestinationException.class);

        skipper = working;
        handler.apply(batch);

        assertThat(done).containsExactly("q0", "s0", "1", "2", "3", "4", "5");
        assertThat(count.sum()).isOne();
    }
}
