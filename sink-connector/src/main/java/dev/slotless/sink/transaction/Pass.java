package dev.slotless.sink.transaction;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.TableName;
import dev.slotless.sink.transaction.Objection.Circumstance;
import dev.slotless.sink.transaction.Step.Kind;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One walk through steps in the source's order. It halves what is refused until single steps are left, and keeps those
 * back that a later step may make valid, with all that must not overtake them.
 */
final class Pass {
    /** After so many refusals in a row, the rest is kept back untried, so that a walk ends within a poll interval. */
    private static final int PATIENCE = 2_000;

    @FunctionalInterface
    interface Work {
        void run() throws SQLException;
    }

    /** A step that a constraint objected to. */
    record Refused(Step step, SQLException cause) {}

    private record Identity(TableName table, List<@Nullable String> row) {}

    private final Connection connection;
    private final boolean cascade;
    private final List<Step> kept = new ArrayList<>();
    private final Set<Identity> keptRows = new HashSet<>();
    private final Set<TableName> keptTables = new HashSet<>();
    private final Set<TableName> keptTruncates = new HashSet<>();
    private final Set<TableName> keptParents = new HashSet<>();
    private boolean keepAll;
    private int refusalsInARow;
    private @Nullable Refused first;

    /** Without {@code cascade}, it also keeps back the deletes that would take children with them. */
    Pass(Connection connection, boolean cascade) {
        this.connection = connection;
        this.cascade = cascade;
    }

    /** Does the work, or undoes it and returns the destination's refusal. */
    static Optional<SQLException> attempt(Connection connection, Work work) throws SQLException {
        Savepoint before = connection.setSavepoint();
        Optional<SQLException> refusal = Optional.empty();
        try {
            work.run();
        } catch (SQLException e) {
            if (Failure.of(e).isTransient()) {
                throw e;
            }
            connection.rollback(before);
            refusal = Optional.of(e);
        }
        connection.releaseSavepoint(before);
        return refusal;
    }

    /** Returns the steps that are left. */
    List<Step> over(List<Step> steps) throws SQLException {
        walk(steps);
        return kept;
    }

    /** The first refusal, and of those by a foreign key if there is one: the others often follow from it. */
    Optional<Refused> refused() {
        return Optional.ofNullable(first);
    }

    private void walk(List<Step> steps) throws SQLException {
        Optional<SQLException> refusal = Optional.empty();
        if (steps.stream().noneMatch(this::waits)) {
            refusal = attempt(connection, () -> Statement.write(connection, steps));
            if (refusal.isEmpty()) {
                refusalsInARow = 0;
                return;
            }
        }
        if (steps.size() > 1) {
            walk(steps.subList(0, steps.size() / 2));
            walk(steps.subList(steps.size() / 2, steps.size()));
            return;
        }
        if (refusal.isPresent()) {
            note(steps.get(0), refusal.get());
        }
        keep(steps.get(0));
    }

    private void note(Step step, SQLException cause) throws SQLException {
        if (!Objection.isAboutOrder(cause)) {
            throw Objection.to(connection, step, cause, Circumstance.OTHER);
        }
        if (first == null || (ForeignKey.objects(cause) && !ForeignKey.objects(first.cause()))) {
            first = new Refused(step, cause);
        }
        keepAll |= ++refusalsInARow >= PATIENCE;
    }

    private boolean waits(Step step) {
        if (keepAll || (!cascade && step.cascades())) {
            return true;
        }
        TableName table = step.table();
        return keptTables.contains(table)
                && (step.kind() == Kind.TRUNCATE
                        || keptTruncates.contains(table)
                        || keptRows.contains(new Identity(table, step.oldIdentity()))
                        || keptRows.contains(new Identity(table, step.newIdentity())));
    }

    private void keep(Step step) {
        TableName table = step.table();
        // Once a parent's key is given out again, its new children must not be there when the old one's action runs.
        keepAll |= step.alone() || (!step.removes() && keptParents.contains(table));
        if (step.kind() != Kind.PUT && step.actions().reachChildren()) {
            keptParents.add(table);
        }
        if (step.kind() == Kind.TRUNCATE) {
            keptTruncates.add(table);
        }
        for (List<@Nullable String> row : List.of(step.oldIdentity(), step.newIdentity())) {
            if (!row.isEmpty()) {
                keptRows.add(new Identity(table, row));
            }
        }
        keptTables.add(table);
        kept.add(step);
    }
}
