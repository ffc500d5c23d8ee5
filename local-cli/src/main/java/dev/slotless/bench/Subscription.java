package dev.slotless.bench;

import dev.slotless.cluster.LocalPostgres;
import dev.slotless.cluster.Workspace;
import java.util.function.BooleanSupplier;

/** PostgreSQL's own logical replication. */
final class Subscription implements Carrier {
    private final ScratchDatabase source;
    private final ScratchDatabase destination;

    Subscription(Origin origin, TableCopy copy) {
        source = origin.database;
        destination = copy.destination;
    }

    @Override
    public void start() {
        source.execute("CREATE PUBLICATION bench FOR ALL TABLES");
        String address = "host=%s port=%s dbname=%s user=%s password=%s"
                .formatted(
                        Workspace.HOST,
                        source.server.port(),
                        source.name,
                        LocalPostgres.SUPERUSER,
                        source.server.superuserPassword());
        destination.execute("CREATE SUBSCRIPTION bench CONNECTION '" + address + "' PUBLICATION bench");
        await("the first copy", () -> !destination.finds("SELECT 1 FROM pg_subscription_rel WHERE srsubstate <> 'r'"));
    }

    @Override
    public void hold() {
        destination.execute("ALTER SUBSCRIPTION bench DISABLE");
        await("the subscription to stop", () -> !isReading());
    }

    @Override
    public void resume() {
        destination.execute("ALTER SUBSCRIPTION bench ENABLE");
    }

    @Override
    public void release() {
        resume();
        await("the subscription to start", this::isReading);
    }

    private boolean isReading() {
        return source.finds("SELECT 1 FROM pg_replication_slots WHERE slot_name = 'bench' AND active");
    }

    @Override
    public void await(String what, BooleanSupplier condition) {
        Poll.until(what, condition, () -> {});
    }

    @Override
    public void close() {
        destination.execute("DROP SUBSCRIPTION IF EXISTS bench");
    }
}
