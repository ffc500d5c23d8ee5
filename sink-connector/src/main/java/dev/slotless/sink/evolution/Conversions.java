package dev.slotless.sink.evolution;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import dev.slotless.sink.table.Table;
import dev.slotless.sink.table.Table.Column;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds out whether values survive a change of type, by asking the destination. */
final class Conversions {
    private static final List<String> INTEGERS = List.of("smallint", "integer", "bigint", "numeric");
    private static final Pattern VARCHAR = Pattern.compile("text|character varying(?:\\((\\d{1,9})\\))?");
    private static final String DENIED = "42501";

    private final Connection connection;

    Conversions(Connection connection) {
        this.connection = connection;
    }

    /** Whether the second type takes every value of the first, so that none needs a look. */
    static boolean widens(String from, String to) {
        if (INTEGERS.contains(from)) {
            return INTEGERS.indexOf(to) > INTEGERS.indexOf(from);
        }
        Matcher narrow = VARCHAR.matcher(from);
        Matcher wide = VARCHAR.matcher(to);
        return narrow.matches() && wide.matches() && length(wide) >= length(narrow);
    }

    private static int length(Matcher varchar) {
        return varchar.group(1) == null ? Integer.MAX_VALUE : Integer.parseInt(varchar.group(1));
    }

    /** The casts that take each stored value to a type from which it could come back unchanged. */
    Optional<String> lossless(Table table, Column column, String type) throws SQLException {
        for (String via : List.of("::", "::text::")) {
            String changed = "%1$s%2$s%3$s%2$s%4$s::text IS DISTINCT FROM %1$s::text COLLATE \"C\""
                    .formatted(column.quoted(), via, type, column.type());
            if (findsNone("SELECT true FROM " + table.name().quoted() + " WHERE " + changed + " LIMIT 1")) {
                return Optional.of(via + type);
            }
        }
        return Optional.empty();
    }

    /** Whether a column stores all of these without an error, and without cutting or rounding one. */
    boolean fit(List<@Nullable String> texts, Column column) throws SQLException {
        return findsNone(
                "SELECT true FROM unnest(?::text[]) AS v WHERE v::%s::text <> v::%s::text"
                        .formatted(column.type(), column.inputType()),
                (Object) texts.toArray(String[]::new));
    }

    private boolean findsNone(String query, Object... parameters) throws SQLException {
        Savepoint before = connection.setSavepoint();
        boolean none = false;
        try {
            none = !Sql.test(connection, query, parameters);
        } catch (SQLException e) {
            if (Failure.of(e).isTransient() || Failure.state(e).equals(DENIED)) {
                throw e;
            }
            // Input functions refuse a value with all kinds of SQLSTATE, as does a missing cast.
            connection.rollback(before);
        }
        connection.releaseSavepoint(before);
        return none;
    }
}
