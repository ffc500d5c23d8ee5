package dev.slotless.sink.evolution;

import static java.util.Objects.requireNonNullElse;

import dev.slotless.jdbc.TableName;
import dev.slotless.record.ChangeRecord;
import dev.slotless.sink.change.Change;

/** One source table's way to one destination table. The stream is empty unless Slotless wrote the records. */
record Route(String stream, TableName source, TableName destination) {

    static Route of(Change change) {
        ChangeRecord event = change.event();
        return new Route(
                event.sequence() == null ? "" : event.sequence().origin(),
                new TableName(requireNonNullElse(event.schema(), ""), event.table()),
                change.destination());
    }
}
