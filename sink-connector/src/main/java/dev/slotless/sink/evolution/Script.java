package dev.slotless.sink.evolution;

import static java.util.stream.Collectors.joining;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import dev.slotless.sink.change.Change;
import dev.slotless.sink.change.RecordRefused;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** DDL with its reasons. The sink runs the very statements that it would otherwise ask the user to run. */
final class Script {
    private static final Logger LOG = LoggerFactory.getLogger(Script.class);

    /** A schema, type or extension that another task has just created. */
    private static final Set<String> DUPLICATES = Set.of("42P06", "42710");

    private final Change cause;
    private final Set<String> reasons = new LinkedHashSet<>();
    private final Set<String> prerequisites = new LinkedHashSet<>();
    private final List<String> statements = new ArrayList<>();
    private Mode needs = Mode.NONE;
    private boolean needsUser;
    private int overflows;

    Script(Change cause) {
        this.cause = cause;
    }

    /** Gives the reason for the statements that follow, and the least mode that allows them. */
    void because(Mode mode, String reason) {
        needs = mode.compareTo(needs) > 0 ? mode : needs;
        reasons.add(reason);
    }

    /** For statements that no mode allows. */
    void onlyByHand(String reason) {
        needsUser = true;
        reasons.add(reason);
    }

    /** For what tables share. It commits before the batch, as a new enum label must. */
    void require(String statement) {
        prerequisites.add(statement);
    }

    void add(String statement) {
        statements.add(statement);
    }

    Set<String> prerequisites() {
        return Set.copyOf(prerequisites);
    }

    /** Notes that the last statement is for one value's sake, so that its record can be dead-lettered instead. */
    void forOverflow() {
        overflows++;
    }

    boolean isEmpty() {
        return prerequisites.isEmpty() && statements.isEmpty();
    }

    void checkAllowed(Mode mode) {
        if (isEmpty()) {
            return;
        }
        if (needsUser) {
            throw cause.refused(request() + "No schema.evolution mode does this unasked");
        }
        if (needs.compareTo(mode) > 0) {
            String reason = request() + "Or set schema.evolution="
                    + needs.name().toLowerCase(Locale.ROOT) + ", and the sink runs it";
            throw overflows == statements.size() && prerequisites.isEmpty() ? cause.bad(reason) : cause.refused(reason);
        }
    }

    void runPrerequisites(Connection connection) throws SQLException {
        for (String statement : prerequisites) {
            Savepoint before = connection.setSavepoint();
            try {
                execute(connection, statement);
            } catch (SQLException e) {
                if (!DUPLICATES.contains(Failure.state(e))) {
                    throw explained(e);
                }
                connection.rollback(before);
            }
            connection.releaseSavepoint(before);
        }
    }

    void run(Connection connection) throws SQLException {
        try {
            for (String statement : statements) {
                execute(connection, statement);
            }
        } catch (SQLException e) {
            throw explained(e);
        }
    }

    private static void execute(Connection connection, String statement) throws SQLException {
        LOG.info("Running {}", statement);
        Sql.script(connection, statement);
    }

    /** Returns a failure that is worth a retry, and throws a refusal for any other. */
    private SQLException explained(SQLException e) {
        if (Failure.of(e).isTransient()) {
            return e;
        }
        // The message of a data exception can quote a value.
        String answer = Failure.state(e).startsWith("22") ? "SQLSTATE " + Failure.state(e) : Failure.describe(e);
        throw cause.refused(request() + "The sink tried, and the destination answered: " + answer
                + ". It takes the table's owner, and nothing such as a view may be in the way");
    }

    RecordRefused inVain() {
        return cause.refused(request() + "The sink has tried, and the type is still missing. If its extension is in"
                + " another schema, move it, or create the column yourself");
    }

    private String request() {
        return String.join(". ", reasons) + ". Run this in the destination:\n\n"
                + Stream.concat(prerequisites.stream(), statements.stream()).collect(joining(";\n", "", ";\n\n"));
    }
}
