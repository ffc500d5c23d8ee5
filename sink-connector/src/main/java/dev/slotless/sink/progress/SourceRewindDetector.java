package dev.slotless.sink.progress;

import dev.slotless.record.Provenance;
import dev.slotless.sink.decode.Change;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Finds changes that were published and that the source database no longer has, as after a failover. A source that
 * resumes there names the windows between which it has lost track in its records' {@code seam} field. If the sink has
 * applied anything from between them, the destination is ahead of the source.
 */
final class SourceRewindDetector {
    private static final Pattern SEAM = Pattern.compile("(\\d{1,18}):(\\d{1,18})");

    private record Key(String stream, String seam) {}

    private static final class Rewind {
        final Key key;
        final long after;
        final long before;
        final Gap gap;
        boolean compared;
        boolean acknowledged;
        /** Whether a record from a lost window has come, which no checkpoint shows yet. */
        boolean entered;

        Rewind(Key key, long after, long before, TopicPartition partition) {
            this.key = key;
            this.after = after;
            this.before = before;
            // An acknowledged row of cdc_gaps is found by this very sentence, so it must not change.
            String detail =
                    "The source database has lost changes that were published, by a failover or a restored backup"
                            + " (stream " + key.stream() + ", between windows " + after + " and " + before + ")";
            gap = new Gap(partition, Gap.Cause.SOURCE_LOST_CHANGES, detail, null);
        }

        boolean hasLost(SinkRecord record) {
            Provenance source = new Provenance(record.value());
            return key.stream().equals(source.stream())
                    && !key.seam().equals(source.seam())
                    && source.window().stream().anyMatch(window -> window > after && window < before);
        }

        boolean needsComparing() {
            return !acknowledged && (entered || !compared);
        }
    }

    private final ProgressStore store;
    private final Map<Key, Rewind> rewinds = new HashMap<>();

    SourceRewindDetector(ProgressStore store) {
        this.store = store;
    }

    /** Takes note of records that are about to be applied. */
    void read(List<SinkRecord> records) {
        records.forEach(this::readSeam);
        for (Rewind rewind : rewinds.values()) {
            rewind.entered |= !rewind.acknowledged && records.stream().anyMatch(rewind::hasLost);
        }
    }

    private void readSeam(SinkRecord record) {
        Provenance source = new Provenance(record.value());
        String seam = source.seam();
        String stream = seam == null ? null : source.stream();
        if (seam != null && stream != null && !rewinds.containsKey(new Key(stream, seam))) {
            Matcher ends = SEAM.matcher(seam);
            if (ends.matches()) {
                Key key = new Key(stream, seam);
                rewinds.put(
                        key,
                        new Rewind(
                                key,
                                Long.parseLong(ends.group(1)),
                                Long.parseLong(ends.group(2)),
                                Change.partitionOf(record)));
            }
        }
    }

    /** A task that lags behind this one may have reached a lost window by now. */
    void compareAgain(Set<TopicPartition> assigned) {
        rewinds.values().removeIf(rewind -> !assigned.contains(rewind.gap.partition()));
        rewinds.values().forEach(rewind -> rewind.compared = false);
    }

    boolean needsComparing() {
        return rewinds.values().stream().anyMatch(Rewind::needsComparing);
    }

    /** Compares the lost windows with all of the connector's checkpoints, whichever task has them. */
    List<Gap> compare() {
        List<Gap> gaps = new ArrayList<>();
        for (Rewind rewind : rewinds.values()) {
            if (!rewind.needsComparing()) {
                continue;
            }
            if (!rewind.entered
                    && !store.checkpoints().standsBetween(rewind.key.stream(), rewind.after, rewind.before)) {
                rewind.compared = true;
            } else if (store.gaps().isAcknowledged(rewind.gap.detail())) {
                rewind.acknowledged = true;
            } else {
                gaps.add(rewind.gap);
            }
        }
        return gaps;
    }
}
