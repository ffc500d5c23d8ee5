package dev.slotless.source.read;

import dev.slotless.jdbc.Backoff;
import dev.slotless.jdbc.Failure;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.publish.Deliveries;
import dev.slotless.source.publish.Offset;
import dev.slotless.source.publish.Outlet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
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
    private final Continuity continuity;
    private final Deliveries deliveries;
    private final Outlet outlet;
    private final Connections connections;
    private final Backoff retries = new Backoff(100, 5_000);
    private final Thread thread;
    private final Pace healthy = new Pace();
    private boolean surprised;
    private volatile boolean closed;

    private Reader(SourceConfig config, @Nullable Offset stored, Outlet outlet, Deliveries deliveries) {
        this.config = config;
        this.continuity = new Continuity(config, stored);
        this.deliveries = deliveries;
        this.outlet = outlet;
        connections = new Connections(config.database());
        Map<String, String> logContext = MDC.getCopyOfContextMap();
        thread = new Thread(() -> run(logContext), "slotless-reader-" + config.connectorName());
    }

    public static Reader start(SourceConfig config, @Nullable Offset stored, Outlet outlet, Deliveries deliveries) {
        Reader reader = new Reader(config, stored, outlet, deliveries);
        outlet.onStall(reader.connections::dropSnapshot);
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
    }

    private void readUntilOutage() throws InterruptedException {
        try {
            Session session = new Session(config, connections, continuity, outlet, deliveries);
            LOG.info("Reading from {}", connections);
            while (!closed && session.step()) {
                if (healthy.due()) {
                    retries.reset();
                    surprised = false;
                }
            }
        } catch (SQLException e) {
            if (closed) {
                return;
            }
            connections.failed(e);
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
