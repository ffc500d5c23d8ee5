package dev.slotless.sink.transaction;

import dev.slotless.jdbc.TableName;
import dev.slotless.sink.transaction.Step.Kind;
import dev.slotless.sink.write.NetChanges;
import dev.slotless.sink.write.PlainWrite;
import dev.slotless.sink.write.Trust;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Writes steps as {@link PlainWrite}s, which need no {@link Audit}, where no foreign key acts on its own. */
public final class Shortcut {
    private final Trust trust = new Trust();

    /** Writes all of the steps or none, and returns whether it did. */
    boolean write(Connection connection, List<Step> steps) throws SQLException {
        Optional<List<PlainWrite>> writes = trust.holds() ? plan(steps) : Optional.empty();
        if (writes.isEmpty()) {
            return false;
        }
        boolean linked = steps.stream()
                .anyMatch(step -> !step.binding().table().foreignKeys().isEmpty());
        boolean written = Pass.attempt(connection, () -> run(connection, writes.get(), linked))
                .isEmpty();
        if (!written) {
            trust.lose();
        }
        return written;
    }

    private static void run(Connection connection, List<PlainWrite> writes, boolean linked) throws SQLException {
        if (linked) {
            Statement.writePlainly(connection, writes);
            return;
        }
        for (PlainWrite write : writes) {
            write.run(connection);
        }
    }

    private static Optional<List<PlainWrite>> plan(List<Step> steps) {
        Map<TableName, NetChanges> tables = new LinkedHashMap<>();
        for (Step step : steps) {
            boolean put = step.kind() == Kind.PUT;
            NetChanges net = tables.computeIfAbsent(step.table(), name -> new NetChanges(step.binding()));
            if (!(put || step.kind() == Kind.DELETE)
                    || !step.actions().links().isEmpty()
                    || !net.binding().equals(step.binding())) {
                return Optional.empty();
            }
            net.add(step.operation(), put, put ? step.after() : step.before());
        }
        List<PlainWrite> writes = new ArrayList<>();
        for (NetChanges net : tables.values()) {
            Optional<List<PlainWrite>> some = net.writes();
            if (some.isEmpty()) {
                return some;
            }
            writes.addAll(some.get());
        }
        return Optional.of(writes);
    }
}
