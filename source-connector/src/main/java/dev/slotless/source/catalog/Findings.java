package dev.slotless.source.catalog;

import static java.util.stream.Collectors.joining;

import dev.slotless.jdbc.TableName;
import dev.slotless.source.catalog.Drift.Response;
import java.util.List;
import java.util.stream.Stream;

/**
 * All that one look found of one table, and what it calls for.
 *
 * @param attached the new partitions that brought rows along
 * @param snapshotsAllowed whether the connector may take a snapshot unasked
 */
record Findings(List<Drift> drifts, List<Long> attached, boolean snapshotsAllowed) {

    boolean stops() {
        return snapshotsAllowed
                ? drifts.stream().anyMatch(drift -> drift.response() == Response.STOP)
                : !drifts.isEmpty() || !attached.isEmpty();
    }

    boolean needsWholeTable() {
        return !drifts.isEmpty();
    }

    boolean clears() {
        return drifts.stream().anyMatch(drift -> drift.response() != Response.SNAPSHOT);
    }

    String cause() {
        return Stream.concat(
                        drifts.stream().map(Drift::cause),
                        attached.stream().map(leaf -> "a partition was attached, and its rows came without events"))
                .distinct()
                .collect(joining("; "));
    }

    Gap gap(TableName table) {
        return new Gap(table, cause(), Remedies.forUnloggedChange(table, clears()));
    }
}
