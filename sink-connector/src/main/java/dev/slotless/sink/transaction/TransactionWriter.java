package dev.slotless.sink.transaction;

import dev.slotless.jdbc.Sql;
import dev.slotless.sink.table.Binder;
import dev.slotless.sink.table.Placed;
import dev.slotless.sink.table.Table;
import dev.slotless.sink.transaction.Objection.Circumstance;
import dev.slotless.sink.transaction.Pass.Refused;
import dev.slotless.sink.transaction.Piece.End;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Writes the pieces of one destination transaction. What a foreign key objects to waits for the changes behind it, at
 * most until the window ends. So does a delete that would cascade: a later change may take a child to another parent.
 */
public final class TransactionWriter {
    /** The bytes of heap that waiting steps may take. */
    private static final long LIMIT = 16 << 20;

    private static final String DEFER = "SET CONSTRAINTS ALL DEFERRED";

    private final Connection connection;
    private final Steps steps;
    private final Audit audit;
    private final Shortcut shortcut;
    private final boolean suspends;
    private final Map<Long, Table> tables = new HashMap<>();
    private List<Step> waiting = new ArrayList<>();
    private long weight;

    /** Inside a transaction, steps that were refused are tried again only when they have doubled. */
    private long retryWeight;

    public TransactionWriter(
            Connection connection, Binder binder, Audit audit, Shortcut shortcut, ForeignKeys.Policy policy)
            throws SQLException {
        this.connection = connection;
        this.audit = audit;
        this.shortcut = shortcut;
        steps = new Steps(connection, binder);
        suspends = policy == ForeignKeys.Policy.SUSPEND;
        Sql.script(connection, DEFER);
    }

    /**
     * Writes a piece's changes, as far as the constraints allow yet.
     *
     * @return whether to commit now: a transaction has ended, everything is written, and every constraint holds
     * @throws Objection if reading on cannot help
     */
    public boolean write(List<Placed> changes, Piece piece) throws SQLException {
        changes.forEach(placed -> follow(placed.placement().table()));
        List<Step> added = steps.of(changes);
        if (!added.isEmpty() && !(waiting.isEmpty() && shortcut.write(connection, added))) {
            enqueue(added);
        }
        boolean due = piece.end() == End.WINDOW || weight > LIMIT;
        boolean worthTrying = piece.end() == End.TRANSACTION || weight >= retryWeight;
        if (!waiting.isEmpty() && (due || (worthTrying && waiting.stream().noneMatch(Step::cascades)))) {
            writeWaiting(piece, due);
        }
        if (piece.end() == End.NOTHING || !waiting.isEmpty()) {
            return false;
        }
        Optional<SQLException> refusal = check("");
        if (refusal.isPresent() && piece.end() == End.WINDOW) {
            throw Objection.toAll(piece, refusal.get(), circumstance(piece));
        }
        return refusal.isEmpty();
    }

    private void enqueue(List<Step> added) throws SQLException {
        // A key that its column cannot hold fails here too. Writing it finds the record.
        var unused = Pass.attempt(connection, () -> audit.check(connection, waiting, added));
        for (Step step : added) {
            waiting.add(step);
            weight += step.weight();
        }
    }

    /** Runs the deferred checks if they pass, since a table with pending ones cannot be altered. */
    public void makeWayForDdl() throws SQLException {
        var unused = check(DEFER);
    }

    /** A check that fails stays pending. */
    private Optional<SQLException> check(String afterwards) throws SQLException {
        return Pass.attempt(connection, () -> Sql.script(connection, "SET CONSTRAINTS ALL IMMEDIATE;" + afterwards));
    }

    private void writeWaiting(Piece piece, boolean due) throws SQLException {
        Optional<SQLException> refusal = writeTogether();
        if (refusal.isEmpty()) {
            return;
        }
        boolean foreignKey = ForeignKey.objects(refusal.get());
        if (foreignKey && suspends && piece.loading()) {
            throw Objection.toAll(piece, refusal.get(), Circumstance.LOAD);
        }
        if (foreignKey && !due) {
            retryWeight = 2 * weight;
            return;
        }
        Optional<Refused> refused = writeInOrder(due);
        if (refused.isPresent() && (piece.end() == End.WINDOW || (due && weight > LIMIT / 2))) {
            throw Objection.to(connection, refused.get().step(), refused.get().cause(), circumstance(piece));
        }
    }

    private Optional<SQLException> writeTogether() throws SQLException {
        Optional<SQLException> refusal = Pass.attempt(connection, () -> Statement.write(connection, waiting));
        if (refusal.isEmpty()) {
            leave(new ArrayList<>());
        }
        return refusal;
    }

    /** Goes on while that writes anything, and lets the destination cascade only when nothing else is left to do. */
    private Optional<Refused> writeInOrder(boolean due) throws SQLException {
        boolean cascade = false;
        while (true) {
            int before = waiting.size();
            Pass pass = new Pass(connection, cascade);
            leave(pass.over(waiting));
            if (waiting.size() < before) {
                if (waiting.isEmpty() || !due || writeTogether().isEmpty()) {
                    return Optional.empty();
                }
            } else if (cascade || !due || waiting.stream().noneMatch(Step::cascades)) {
                return pass.refused();
            } else {
                cascade = true;
            }
        }
    }

    private void leave(List<Step> left) {
        waiting = left;
        weight = left.stream().mapToLong(Step::weight).sum();
        retryWeight = 2 * weight;
    }

    /** Steps that wait while their table is altered must find their columns under the new names. */
    private void follow(Table table) {
        Table earlier = tables.put(table.oid(), table);
        if (earlier != null && !earlier.equals(table)) {
            waiting.replaceAll(step -> step.binding().table().oid() == table.oid() ? step.in(table) : step);
        }
    }

    private static Circumstance circumstance(Piece piece) {
        if (piece.loading()) {
            return Circumstance.LOAD;
        }
        return piece.end() == End.WINDOW ? Circumstance.OTHER : Circumstance.OVERFLOW;
    }
}
