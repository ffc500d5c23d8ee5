package dev.slotless.sink.gap;

import dev.slotless.jdbc.Sql;
import dev.slotless.record.Provenance;
import dev.slotless.sink.checkpoint.Assignment;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/** Finds changes that were published and that the source database no longer has, by the seams that records carry. */
public final class Seams {
    private static final Pattern TEXT = Pattern.compile("(\\d{1,18}):(\\d{1,18})");

    private static final String APPLIED_WITHIN = """
            SELECT true FROM cdc_checkpoint, LATERAL (SELECT (positions -> ? ->> 0)::bigint) AS w (id)
            WHERE connector_name = ? AND w.id > ? AND w.id < ?
            """;

    private record Name(String stream, String text) {}

    private static final class Seam {
        final long after;
        final long before;
        final Gap gap;
        boolean compared;
        boolean acknowledged;

        /** Whether a record from within it has come, which no checkpoint shows yet. */
        boolean entered;

        Seam(String stream, long after, long before, TopicPartition partition) {
            this.after = after;
            this.before = before;
            gap = new Gap(
                    partition,
                    Gap.Cause.SOURCE_LOST_CHANGES,
                    "The source database has lost changes that were published, by a failover or a restored backup"
                            + " (stream " + stream + ", between windows " + after + " and " + before + ")",
                    null);
        }
    }

    private final String connector;
    private final GapTable table;
    private final Map<Name, Seam> seams = new HashMap<>();

    public Seams(String connector) {
        this.connector = connector;
        table = new GapTable(connector);
    }

    /** Takes note of records that are about to be applied. */
    public void read(List<SinkRecord> records) {
        records.forEach(this::learn);
        seams.forEach((name, seam) -> {
            if (!seam.acknowledged && records.stream().anyMatch(record -> isWithin(record, name, seam))) {
                seam.entered = true;
            }
        });
    }

    private void learn(SinkRecord record) {
        Provenance source = new Provenance(record.value());
        String text = source.seam();
        String stream = source.stream();
        if (text != null && stream != null && !seams.containsKey(new Name(stream, text))) {
            Matcher ends = TEXT.matcher(text);
            if (ends.matches()) {
                seams.put(
                        new Name(stream, text),
                        new Seam(
                                stream,
                                Long.parseLong(ends.group(1)),
                                Long.parseLong(ends.group(2)),
                                Assignment.partitionOf(record)));
            }
        }
    }

    private static boolean isWithin(SinkRecord record, Name name, Seam seam) {
        Provenance source = new Provenance(record.value());
        return name.stream().equals(source.stream())
                && !Objects.equals(name.text(), source.seam())
                && source.window().stream().anyMatch(window -> window > seam.after && window < seam.before);
    }

    /** Has the checkpoints looked at again: a task that lags behind this one may have reached a lost window by now. */
    public void doubt(Set<TopicPartition> assigned) {
        seams.values().removeIf(seam -> !assigned.contains(seam.gap.partition()));
        seams.values().forEach(seam -> seam.compared = false);
    }

    public boolean needComparing() {
        return seams.values().stream().anyMatch(Seams::needsComparing);
    }

    private static boolean needsComparing(Seam seam) {
        return !seam.acknowledged && (seam.entered || !seam.compared);
    }

    /** Compares the seams with all of the connector's checkpoints, whichever task has them. */
    public List<Gap> compare(Connection connection) throws SQLException {
        List<Gap> gaps = new ArrayList<>();
        for (Map.Entry<Name, Seam> entry : seams.entrySet()) {
            Seam seam = entry.getValue();
            if (!needsComparing(seam)) {
                continue;
            }
            String stream = entry.getKey().stream();
            if (!seam.entered && !Sql.test(connection, APPLIED_WITHIN, stream, connector, seam.after, seam.before)) {
                seam.compared = true;
            } else if (table.isAcknowledged(connection, seam.gap.detail())) {
                seam.acknowledged = true;
            } else {
                gaps.add(seam.gap);
            }
        }
        return gaps;
    }
}
