package dev.slotless.source.read;

import dev.slotless.record.Operation;
import dev.slotless.record.Position;
import dev.slotless.source.catalog.Layout;
import dev.slotless.source.catalog.SnapshotQueue;
import dev.slotless.source.catalog.Watcher;
import dev.slotless.source.publish.Change;
import dev.slotless.source.publish.Publisher;
import java.sql.SQLException;
import java.util.Set;
import org.apache.kafka.connect.errors.ConnectException;

/** Publishes the events of a window, and acts on those that stand for something that could not be logged. */
final class WindowReader {
    private final EventPages pages;
    private final Ledger ledger;
    private final Watcher watcher;
    private final SnapshotQueue snapshots;
    private final Publisher publisher;
    private final Reporter reporter;
    private final Moves moves;
    private final boolean skipsTruncates;

    WindowReader(
            EventPages pages,
            Ledger ledger,
            Watcher watcher,
            SnapshotQueue snapshots,
            Publisher publisher,
            Reporter reporter,
            Set<Operation> skipped) {
        this.reporter = reporter;
        this.skipsTruncates = skipped.contains(Operation.TRUNCATE);
        this.pages = pages;
        this.ledger = ledger;
        this.watcher = watcher;
        this.snapshots = snapshots;
        this.publisher = publisher;
        this.moves = new Moves(publisher, skipped);
    }

    void publish(Window window) throws SQLException, InterruptedException {
        if (!window.added()) {
            // It may be the first of a table that was handed over.
            publisher.inherit(ledger.handedGenerations());
        }
        publish(window, window.start());
    }

    void publish(Window window, Position from) throws SQLException, InterruptedException {

        Position next = window.lastEnd() >= Math.max(from.lastEvent(), 1) ? from : null;
        while (next != null) {
            EventPages.Page page = pages.fetch(next);
            for (Event event : page.events()) {
                publish(event);
            }
            next = page.next();
            reporter.tick();
        }
        moves.drain();
        publisher.endWindow();
    }

    private void publish(Event event) throws SQLException, InterruptedException {
        Layout layout = event.layout();
        boolean partitioned = event.partition() != 0;
        if (partitioned && !watcher.hasPartition(layout.tableId(), event.partition())) {
            // It came and went between two looks at the catalog.
            stopUnlessExcused(event, "a partition was detached or dropped, and its rows went without events");
        }
        if (skipsTruncates && event.operation().startsWith("TRUNCATE")) {
            return;
        }
        switch (event.operation()) {
            case "INSERT" -> moves.add(event.toChange(Operation.CREATE), partitioned);
            case "UPDATE" -> {
                Change update = event.toChange(Operation.UPDATE);
                if (update.lacksNeededValues()) {
                    stopUnlessExcused(event, "an update was logged without its large values under another record key");
                } else {
                    moves.add(update, partitioned);
                }
            }
            case "DELETE" -> moves.add(event.toChange(Operation.DELETE), partitioned);
            case "TRUNCATE ROW" -> {
                moves.drain();
                publisher.add(event.toChange(Operation.DELETE));
            }
            case "MOVE" -> moves.addMove(event.toChange(Operation.UPDATE));
            case "TRUNCATE" -> {
                Change truncate = event.toChange(Operation.TRUNCATE);
                ledger.saveGeneration(layout.tableId(), publisher.generationAfter(truncate));
                moves.add(truncate, false);
            }
            case "TRUNCATE PARTITION" ->
                snapshots.addAfterTruncate(
                        layout.tableId(), layout.table(), event.position().txid());
            case "ERROR" ->
                stopUnlessExcused(
                        event,
                        "event %s could not be logged, for instance because the row is too large or the row filter failed on it (SQLSTATE %s)"
                                .formatted(event.position().event(), event.newRow()));
            default ->
                throw new ConnectException("Event %s has the unknown operation %s. Upgrade the connector."
                        .formatted(event.position().event(), event.operation()));
        }
    }

    private void stopUnlessExcused(Event event, String cause) throws SQLException, InterruptedException {
        if (!watcher.excused(event.layout().tableId(), event.position().txid())) {
            if (!watcher.healsItself()) {
                moves.drain();
                publisher.flushBefore(event.position());
            }
            watcher.report(event.layout().table(), cause);
        }
    }
}
