package dev.slotless.source.publish;

import dev.slotless.record.Envelope;
import dev.slotless.record.Mark;
import dev.slotless.record.Operation;
import dev.slotless.record.Position;
import dev.slotless.source.catalog.Layout;
import dev.slotless.source.catalog.Row;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.value.DecimalMode;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.header.Headers;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Writes a change as Debezium's records: an envelope, a tombstone behind a delete, and three for a new key. */
final class RecordWriter {
    // A record's part does not depend on the settings, so that a replay under other settings has the same positions.
    private static final int TOMBSTONE = 1;
    private static final int CREATE_UNDER_NEW_KEY = 2;

    private static final int MOST_FORMATS = 10_000;

    private final Outlet outlet;
    private final Offset resumed;
    private final Map<String, String> partition;
    private final Names names;
    private final SourceBlock source;
    private final DecimalMode decimals;
    private final boolean tombstones;
    private final IdentityHashMap<Layout, TableFormat> formats = new IdentityHashMap<>();
    private final IdentityHashMap<Layout, TableFormat> relaxedFormats = new IdentityHashMap<>();

    RecordWriter(SourceConfig config, String database, Offset resumed, Outlet outlet) {
        this.outlet = outlet;
        this.resumed = resumed;
        partition = Offset.partition(config.topicPrefix());
        names = new Names(config);
        source = new SourceBlock(config.topicPrefix(), database);
        decimals = config.decimalMode();
        tombstones = config.tombstones();
    }

    void write(Draft draft) throws InterruptedException {
        Change change = draft.change;
        Records records = new Records(draft, format(change));
        if (!change.changesKey()) {
            records.envelope(0, change.operation(), change.before(), change.after(), draft.marks, null);
            if (change.operation() == Operation.DELETE) {
                records.tombstone(null);
            }
            return;
        }
        Set<Mark> deleteMarks = EnumSet.of(Mark.KEY_CHANGE);
        if (draft.marks.contains(Mark.LOADING)) {
            deleteMarks.add(Mark.LOADING);
        }
        draft.marks.add(Mark.KEY_CHANGE);
        Headers newKey = records.header("__debezium.newkey", change.after());
        records.envelope(0, Operation.DELETE, change.before(), null, deleteMarks, newKey);
        records.tombstone(newKey.duplicate());
        Headers oldKey = records.header("__debezium.oldkey", change.before());
        records.envelope(CREATE_UNDER_NEW_KEY, Operation.CREATE, null, change.after(), draft.marks, oldKey);
    }

    private TableFormat format(Change change) {
        if (formats.size() > MOST_FORMATS) {
            formats.clear();
            relaxedFormats.clear();
        }
        TableFormat format =
                formats.computeIfAbsent(change.layout(), layout -> new TableFormat(layout, names, decimals, false));
        return format.accepts(change.before()) && format.accepts(change.after())
                ? format
                : relaxedFormats.computeIfAbsent(
                        change.layout(), layout -> new TableFormat(layout, names, decimals, true));
    }

    /** The records of one change. */
    private final class Records {
        private final Draft draft;
        private final TableFormat format;

        Records(Draft draft, TableFormat format) {
            this.draft = draft;
            this.format = format;
        }

        void envelope(
                int part,
                Operation operation,
                @Nullable Row before,
                @Nullable Row after,
                Set<Mark> marks,
                @Nullable Headers headers)
                throws InterruptedException {
            Offset offset = offset(part);
            Map<String, String> exact = new HashMap<>();
            Struct value = new Struct(format.envelope())
                    .put(Envelope.BEFORE, format.row(before, Envelope.BEFORE, exact))
                    .put(Envelope.AFTER, format.row(after, Envelope.AFTER, exact))
                    .put(Envelope.SOURCE, source.build(draft.change, offset, draft.snapshot, marks, exact))
                    .put(Envelope.OP, operation.code());
            SourceBlock.stamp(value, ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()));
            send(offset, format.key(after == null ? before : after), value, headers);
        }

        void tombstone(@Nullable Headers headers) throws InterruptedException {
            Struct key = format.key(draft.change.before());
            if (tombstones && key != null) {
                send(offset(TOMBSTONE), key, null, headers);
            }
        }

        Headers header(String name, @Nullable Row row) {
            Struct key = format.key(row);
            return new ConnectHeaders().add(name, key, key == null ? null : key.schema());
        }

        private Offset offset(int part) {
            Position position = draft.change.position().withPart(part);
            return new Offset(resumed.stream(), position, draft.progress, draft.generations);
        }

        private void send(Offset offset, @Nullable Struct key, @Nullable Struct value, @Nullable Headers headers)
                throws InterruptedException {
            // A restart reads the change that it stopped in again, and sends only the parts that are left.
            if (!offset.position().isAfter(resumed.position())) {
                return;
            }
            SourceRecord record = new SourceRecord(
                    partition,
                    offset.toMap(),
                    format.topic(),
                    // Without a key, only one partition keeps the order.
                    key == null ? Integer.valueOf(0) : null,
                    key == null ? null : key.schema(),
                    key,
                    value == null ? null : value.schema(),
                    value,
                    null,
                    headers);
            outlet.add(record, offset, value == null ? 0 : draft.change.bytes());
        }
    }
}
