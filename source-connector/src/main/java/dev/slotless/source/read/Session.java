package dev.slotless.source.read;

import dev.slotless.jdbc.Backoff;
import dev.slotless.record.Position;
import dev.slotless.source.catalog.Layouts;
import dev.slotless.source.catalog.SnapshotQueue;
import dev.slotless.source.catalog.SnapshotQueue.Request;
import dev.slotless.source.catalog.Watcher;
import dev.slotless.source.catalog.Watcher.Transfer;
import dev.slotless.source.config.Lane;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.config.SourceConfig.SnapshotMode;
import dev.slotless.source.install.Installer;
import dev.slotless.source.monitor.SourceMeters;
import dev.slotless.source.publish.Deliveries;
import dev.slotless.source.publish.Offset;
import dev.slotless.source.publish.Outlet;
import dev.slotless.source.publish.Publisher;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reading one lane, for as long as one connection lasts. Everything here can be rebuilt from an offset. */
final class Session {
    private static final Logger LOG = LoggerFactory.getLogger(Session.class);
    private static final Duration LOOK_INTERVAL = Duration.ofSeconds(1);

    /** With very many tables, the catalog still gets no more than about this share of the time. */
    private static final int LOOKS_SHARE = 20;

    /** How long a task stays with one lane while it has several to serve. */
    private static final Duration TURN = Duration.ofSeconds(3);

    private final Lane lane;
    private final Connections connections;
    private final Ledger ledger;
    private final Pruner pruner;
    private final Reporter reporter;
    private final int readerId;
    private final Watcher watcher;
    private final SnapshotQueue snapshots;
    private final Publisher publisher;
    private final WindowReader windows;
    private final Snapshotter snapshotter;
    private final Handovers handovers;
    private final long latestRun;
    private final boolean streams;
    private final Backoff idle;
    private final Duration heartbeatInterval;
    private final Pace heartbeats = new Pace();
    private final Pace looks = new Pace();
    private final Pace chunks = new Pace();
    private final Pace turn = new Pace();

    private Window window;
    private List<Request> owed = List.of();
    private List<Transfer> transfers = List.of();
    private boolean announced;

    /** Connects, installs what is missing, and publishes the rest of the window that the offset stands in. */
    Session(
            SourceConfig config,
            Connections connections,
            Continuity continuity,
            Outlet outlet,
            Deliveries deliveries,
            SourceMeters meters)
            throws SQLException, InterruptedException {
        this.connections = connections;
        lane = continuity.lane();
        Map<String, String> partition = Offset.partition(config.topicPrefix(), lane.number());
        Connection connection = connections.openLog();
        Installer.ensureInstalled(connection, config.user());
        Continuity.Start start = continuity.resume(connection, outlet.lastOffset(partition));
        readerId = start.registration().readerId();
        Offset offset = start.offset();
        window = start.window();
        ledger = new Ledger(connection, readerId);
        pruner = new Pruner(ledger, deliveries, start, config.retentionMillis());
        reporter = new Reporter(connection, ledger, start, deliveries);
        latestRun = start.latestRun();

        Layouts layouts = new Layouts(connection, config.selection());
        watcher = new Watcher(connection, readerId, lane, layouts, config);
        snapshots = new SnapshotQueue(connection, readerId);
        publisher = new Publisher(
                config, partition, connection.getCatalog(), start.registration().seam(), offset, outlet, meters);
        publisher.inherit(ledger.handedGenerations());
        handovers = new Handovers(connection, start, publisher, outlet);
        EventPages pages = new EventPages(connection, readerId, layouts, config, meters.pages);
        windows = new WindowReader(pages, ledger, watcher, snapshots, publisher, reporter, config.skippedOperations());
        snapshotter = new Snapshotter(ledger, windows, new ChunkReader(layouts, config), publisher, reporter);
        streams = config.snapshotMode() != SnapshotMode.INITIAL_ONLY;
        heartbeatInterval = config.heartbeatInterval();
        idle = new Backoff(1, config.pollIntervalMillis());

        if (start.fresh() && config.snapshotMode() != SnapshotMode.NO_DATA) {
            snapshots.addAll();
        }
        continuity.begun();
        look();
        Position at = offset.position();
        // Transaction metadata counts from the transaction's start.
        windows.publish(
                window, config.transactionMetadata() ? new Position(at.window(), at.lastEvent(), at.txid(), 0, 0) : at);
        publisher.flush();
        turn.rest(TURN);
    }

    int readerId() {
        return readerId;
    }

    /** Publishes what there is, or waits a little. Returns a lane if a new session on that one has to take over. */
    Optional<Lane> step() throws SQLException, InterruptedException {
        if (looks.due()) {
            if (ledger.hasNews(latestRun)) {
                return Optional.of(lane);
            }
            Lane following = turn.due(TURN) ? handovers.after(lane) : lane;
            if (!following.equals(lane)) {
                return Optional.of(following);
            }
            look();
        }
        // A backlog goes first, so that the server does not keep a chunk while one is published.
        boolean follows = streams || !owed.isEmpty() || !transfers.isEmpty();
        Optional<Window> next = follows ? ledger.next(window, null) : Optional.empty();
        if (next.isPresent()) {
            window = next.get();
            windows.publish(window);
            publisher.flush();
        }
        boolean replaying = next.isPresent() && !window.added();
        if (replaying) {
            // Whoever saved that window may have handed a table over.
            findOwed();
        } else {
            handOver();
        }
        boolean chunked = !replaying && !owed.isEmpty() && chunks.due() && publishChunk();
        if (!heartbeatInterval.isZero() && heartbeats.due(heartbeatInterval)) {
            publisher.heartbeat(window.behind());
        }
        if (owed.isEmpty() && !announced) {
            LOG.info(streams ? "Streaming changes; no snapshot is left to do" : "No snapshot is left to do");
        }
        announced = owed.isEmpty();
        reporter.handedOver(window, publisher.progress().done());
        reporter.tick();
        boolean pruning = !lane.leftBehind() && pruner.run(window);
        if (next.isPresent() || chunked) {
            idle.reset();
        } else if (!pruning) {
            Thread.sleep(idle.nextMillis());
        }
        return Optional.empty();
    }

    private void handOver() throws SQLException, InterruptedException {
        if (!transfers.isEmpty()) {
            handovers.give(transfers, window);
            transfers = List.of();
        }
    }

    private void look() throws SQLException {
        long start = System.nanoTime();
        boolean changed = watcher.look();
        if (watcher.wasGivenTables()) {
            handovers.take();
        }
        findOwed();
        transfers = watcher.transfers().stream()
                .filter(transfer -> owed.stream().noneMatch(request -> request.tableId() == transfer.tableId()))
                .toList();
        Duration share =
                Duration.ofNanos(changed ? 0 : System.nanoTime() - start).multipliedBy(LOOKS_SHARE);
        looks.rest(share.compareTo(LOOK_INTERVAL) > 0 ? share : LOOK_INTERVAL);
    }

    private boolean publishChunk() throws SQLException, InterruptedException {
        Optional<Window> next = snapshotter.publishChunk(connections.snapshot(), window, owed);
        if (next.isEmpty()) {
            chunks.rest(LOOK_INTERVAL);
            return false;
        }
        window = next.get();
        findOwed();
        publisher.flush();
        return true;
    }

    private void findOwed() throws SQLException {
        owed = snapshots.after(publisher.progress().done());
        publisher.loading(owed);
        if (owed.isEmpty()) {
            connections.closeSnapshot();
        }
    }
}
