package dev.slotless.source.read;

import dev.slotless.jdbc.Backoff;
import dev.slotless.jdbc.Failure;
import dev.slotless.source.config.Lane;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.monitor.SourceMeters;
import dev.slotless.source.publish.Deliveries;
import dev.slotless.source.publish.Offset;
import dev.slotless.source.publish.Outlet;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;

/**
 * Reads on a thread of its own, and waits out outages. Connect can stop a task only between two polls, so no poll may
 * wait on the database; and the next page is fetched while the last one is sent.
 */
public final class Reader implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Reader.class);
    private static final Duration HEALTHY_AFTER = Duration.ofSeconds(10);
    private static final Duration STOP_PATIENCE = Duration.ofSeconds(1);

    private final SourceConfig config;
    private final Lane own;
    private final IntFunction<@Nullable Offset> stored;
    private final Map<Lane, Continuity> lanes = new HashMap<>();
    private final Deliveries deliveries;
    private final Outlet outlet;
    private final SourceMeters meters;
    private final Connections connections;
    private final Backoff retries = new Backoff(100, 5_000);
    private final Thread thread;
    private final Pace healthy = new Pace();
    private boolean surprised;
    private boolean cutOff;
    private int readerId;
    private volatile boolean closed;

    private Reader(
            SourceConfig config,
            Lane own,
            IntFunction<@Nullable Offset> stored,
            Outlet outlet,
            Deliveries deliveries,
            SourceMeters meters) {
        this.meters = meters;
        this.config = config;
        this.own = own;
        this.stored = stored;
        lanes.put(own, new Continuity(config, own, deliveries.stored().offset()));
        this.deliveries = deliveries;
        this.outlet = outlet;
        connections = new Connections(config.database());
        Map<String, String> logContext = MDC.getCopyOfContextMap();
        thread = new Thread(() -> run(logContext), "slotless-reader-" + config.connectorName());
    }

    /** {@code stored} gives the offsets of other lanes than the task's own, by number. */
    public static Reader start(
            SourceConfig config,
            Lane own,
            IntFunction<@Nullable Offset> stored,
            Outlet outlet,
            Deliveries deliveries,
            SourceMeters meters) {
        Reader reader = new Reader(config, own, stored, outlet, deliveries, meters);
        reader.thread.setDaemon(true);
        reader.thread.start();
        return reader;
    }

    private void run(@Nullable Map<String, String> logContext) {
        if (logContext != null) {
            MDC.setContextMap(logContext);
        }
        try {
            while (!closed) {
                readUntilOutage();
                outlet.flush();
                Thread.sleep(retries.nextMillis());
            }
        } catch (InterruptedException e) {
            LOG.debug("Stopped");
        } catch (RuntimeException | Error e) {
            outlet.fail(e);
        }
        saveLastOffsets();
    }

    /** A restart goes on behind these records, and so would never learn where they went. */
    private void saveLastOffsets() {
        if (readerId != 0 && !deliveries.receipts().unsaved().isEmpty()) {
            // The driver gives up a login on a thread that has been interrupted.
            var unused = Thread.interrupted();
            try (Connection connection = config.database().connect()) {
                Reporter.saveOffsets(connection, readerId, deliveries.receipts());
            } catch (SQLException e) {
                LOG.debug("Could not report the last offsets: {}", Failure.describe(e));
            }
        }
    }

    private void readUntilOutage() throws InterruptedException {
        try {
            Lane lane = own;
            for (Lane next = read(lane); !next.equals(lane); next = read(lane)) {
                outlet.flush();
                connections.dropAll();
                lane = next;
            }
        } catch (SQLException e) {
            if (closed) {
                return;
            }
            connections.failed(e);
            meters.retries.increment();
            cutOff = true;
            // Any other error gets one new session too, whose checks can tell what has happened to the database.
            boolean lasting = !Failure.of(e).isTransient();
            if (lasting && surprised) {
                throw new ConnectException("Could not read from %s as %s: %s. Put that right, then restart the task."
                        .formatted(connections, config.user(), Failure.describe(e)));
            }
            surprised |= lasting;
            healthy.rest(HEALTHY_AFTER);
            LOG.warn(
                    "Will connect to {} again (attempt {}): {}",
                    connections,
                    retries.attempts() + 1,
                    Failure.describe(e));
        } finally {
            connections.dropAll();
        }
    }

    /** Reads for one session, and returns the lane whose turn it is then. */
    private Lane read(Lane lane) throws SQLException, InterruptedException {
        Continuity continuity =
                lanes.computeIfAbsent(lane, key -> new Continuity(config, lane, stored.apply(lane.number())));
        Session session = new Session(config, connections, continuity, outlet, deliveries, meters);
        readerId = session.readerId();
        if (cutOff) {
            meters.reconnects.increment();
            cutOff = false;
        }
        LOG.info("Reading from {}{}", connections, lane.leftBehind() ? " for former task " + lane.number() : "");
        Optional<Lane> next = Optional.empty();
        while (!closed && next.isEmpty()) {
            next = session.step();
            if (healthy.due()) {
                retries.reset();
                surprised = false;
            }
        }
        return next.orElse(lane);
    }

    @Override
    public void close() {
        closed = true;
        thread.interrupt();
        connections.dropAll();
        try {
            thread.join(STOP_PATIENCE.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
