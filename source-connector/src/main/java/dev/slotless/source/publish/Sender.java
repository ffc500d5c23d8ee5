package dev.slotless.source.publish;

import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.Headers;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Puts records into the outlet, but for those that went out before the offset that was resumed from. */
final class Sender {
    private final Map<String, String> partition;
    private final Offset resumed;
    private final Outlet outlet;

    Sender(Map<String, String> partition, Offset resumed, Outlet outlet) {
        this.partition = partition;
        this.resumed = resumed;
        this.outlet = outlet;
    }

    void send(
            Offset offset,
            Route route,
            @Nullable Struct key,
            @Nullable Struct value,
            @Nullable Headers headers,
            int bytes)
            throws InterruptedException {
        // A restart reads the change that it stopped in again, and sends only the parts that are left.
        if (offset.position().isAfter(resumed.position())) {
            outlet.add(record(offset, route, key, value, headers), bytes);
        }
    }

    /** For a record that may repeat the last position, and must only not go back from it. */
    void sendAtLeastAt(Offset offset, Route route, Struct key, Struct value) throws InterruptedException {
        Offset latest = offset.position().isAfter(resumed.position()) ? offset : resumed;
        outlet.add(record(latest, route, key, value, null), 0);
    }

    private SourceRecord record(
            Offset offset, Route route, @Nullable Struct key, @Nullable Struct value, @Nullable Headers headers) {
        return new SourceRecord(
                partition,
                offset.toMap(),
                route.topic(),
                key != null && route.byKey() ? null : Integer.valueOf(0),
                key == null ? null : key.schema(),
                key,
                value == null ? null : value.schema(),
                value,
                null,
                headers);
    }
}
