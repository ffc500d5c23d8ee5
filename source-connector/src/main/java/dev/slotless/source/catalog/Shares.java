package dev.slotless.source.catalog;

import dev.slotless.jdbc.TableName;
import dev.slotless.source.config.Lane;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/** Which lane each table belongs in. Every task comes to the same answer by itself. */
final class Shares {
    private final Map<TableName, Integer> lanes = new HashMap<>();
    private final Lane lane;

    /** Deals the tables out in turn, oldest first, so that a new one moves no other. */
    Shares(Collection<TableName> selected, Lane lane) {
        this.lane = lane;
        selected.forEach(table -> lanes.put(table, lanes.size() % lane.tasks()));
    }

    /** For a table that this lane has or could take. One that is no longer selected stays with the task. */
    int laneOf(TableName table) {
        return lanes.getOrDefault(table, lane.number() % lane.tasks());
    }

    boolean isMine(TableName table) {
        return laneOf(table) == lane.number();
    }
}
