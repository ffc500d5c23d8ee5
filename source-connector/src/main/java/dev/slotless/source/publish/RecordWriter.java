package dev.slotless.source.publish;

import dev.slotless.record.Envelope;
import dev.slotless.record.Mark;
import dev.slotless.record.Operation;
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
import org.jspecify.annotations.Nullable;

/** Writes a change as Debezium's records: an envelope, a tombstone behind a delete, and three for a new key. */
final class RecordWriter {
    // A record's part does not depend on the settings, so that a replay under other settings has the same positions.
    private static final int TOMBSTONE = 1;
    private static final int CREATE_UNDER_NEW_KEY = 2;
    private static final int TRANSACTION_END = 3;

    /** What a record's size is reckoned to have beside its rows: JSON repeats the schema of both. */
    private static final int SCHEMA_BYTES_PER_COLUMN = 40;

    private static final int MOST_FORMATS = 10_000;

    private final Sender sender;
    private final @Nullable TransactionMetadata transactions;
    private final Names names;
    private final SourceBlock source;
    private final DecimalMode decimals;
    private final boolean tombstones;
    private final IdentityHashMap<Layout, TableFormat> formats = new IdentityHashMap<>();
    private final IdentityHashMap<Layout, TableFormat> relaxedFormats = new IdentityHashMap<>();

    RecordWriter(SourceConfig config, SourceBlock source, Sender sender) {
        this.sender = sender;
        transactions = config.transactionMetadata() ? new TransactionMetadata(config.transactionTopic(), sender) : null;
        names = new Names(config);
        this.source = source;
        decimals = config.decimalMode();
        tombstones = config.tombstones();
    }

    void write(Draft draft) throws InterruptedException {
        Change change = draft.change;
        Row before = change.fromSnapshot() ? strictFormat(change.layout()).padded(change.before()) : change.before();
        Records records = new Records(draft, format(change.layout(), before, change.after()));
        if (change.changesKey()) {
            writeKeyChange(draft, records);
        } else {
            records.envelope(0, change.operation(), before, change.after(), draft.marks, null);
            if (change.operation() == Operation.DELETE) {
                records.tombstone(null);
            }
        }
        if (transactions != null && !change.fromSnapshot() && draft.marks.contains(Mark.TRANSACTION_END)) {
            transactions.end(draft, TRANSACTION_END);
        }
    }

    private static void writeKeyChange(Draft draft, Records records) throws InterruptedException {
        Change change = draft.change;
        draft.marks.add(Mark.KEY_CHANGE);
        Set<Mark> deleteMarks = EnumSet.copyOf(draft.marks);
        deleteMarks.removeAll(EnumSet.of(Mark.TRANSACTION_END, Mark.WINDOW_END, Mark.LOADED));
        Headers newKey = records.header("__debezium.newkey", change.after());
        records.envelope(0, Operation.DELETE, change.before(), null, deleteMarks, newKey);
        records.tombstone(newKey.duplicate());
        Headers oldKey = records.header("__debezium.oldkey", change.before());
        records.envelope(CREATE_UNDER_NEW_KEY, Operation.CREATE, null, change.after(), draft.marks, oldKey);
    }

    private TableFormat format(Layout layout, @Nullable Row before, @Nullable Row after) {
        TableFormat format = strictFormat(layout);
        return format.accepts(before) && format.accepts(after)
                ? format
                : relaxedFormats.computeIfAbsent(layout, key -> new TableFormat(key, names, decimals, true));
    }

    private TableFormat strictFormat(Layout layout) {
        if (formats.size() > MOST_FORMATS) {
            formats.clear();
            relaxedFormats.clear();
        }
        return formats.computeIfAbsent(layout, key -> new TableFormat(key, names, decimals, false));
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
            Offset offset = draft.offset(part);
            Map<String, String> exact = new HashMap<>();
            Struct value = new Struct(format.envelope())
                    .put(Envelope.BEFORE, format.row(before, Envelope.BEFORE, exact))
                    .put(Envelope.AFTER, format.row(after, Envelope.AFTER, exact))
                    .put(
                            Envelope.SOURCE,
                            source.build(draft.change, offset, draft.snapshot, marks, exact, format.omitted(after)))
                    .put(Envelope.OP, operation.code());
            if (transactions != null && !draft.change.fromSnapshot()) {
                value.put(Envelope.TRANSACTION, transactions.count(draft));
            }
            SourceBlock.stamp(value, ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()));
            Struct key = format.key(after == null ? before : after);
            int bytes = draft.change.bytes()
                    + SCHEMA_BYTES_PER_COLUMN * draft.change.layout().columns().size();
            sender.send(offset, format.route(), key, value, headers, bytes);
        }

        void tombstone(@Nullable Headers headers) throws InterruptedException {
            Struct key = format.key(draft.change.before());
            if (tombstones && key != null) {
                sender.send(draft.offset(TOMBSTONE), format.route(), key, null, headers, 0);
            }
        }

        Headers header(String name, @Nullable Row row) {
            Struct key = format.key(row);
            return new ConnectHeaders().add(name, key, key == null ? null : key.schema());
        }
    }
}
