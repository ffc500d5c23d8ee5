package dev.slotless.cli.verify;

import dev.slotless.cli.pipeline.DatabaseSession;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A query's rows, fetched a few at a time. The query is sent as it is, since a row filter may hold a question mark. */
final class RowCursor implements AutoCloseable {
    /** See {@link Hashes}. Only the query for keys has a label. */
    record Line(
            long hash,
            long count,
            @Nullable String sum,
            @Nullable String label,
            boolean changed) {
        boolean matches(Line other) {
            return count == other.count && Objects.equals(sum, other.sum);
        }
    }

    private static final int FETCH = 5_000;

    private final DatabaseSession session;
    private final ResultSet rows;
    private final boolean labelled;
    private @Nullable Line line;

    RowCursor(DatabaseSession session, String query, boolean labelled) {
        this.session = session;
        this.labelled = labelled;
        rows = session.with(connection -> {
            Statement statement = connection.createStatement();
            statement.setEscapeProcessing(false);
            // A query that is fetched in parts gets no parallel workers, so the short answers come whole.
            statement.setFetchSize(labelled ? FETCH : 0);
            statement.closeOnCompletion();
            return statement.executeQuery(query);
        });
        advance();
    }

    /** Null at the end. */
    @Nullable
    Line line() {
        return line;
    }

    void advance() {
        line = session.with(connection -> rows.next()
                        ? Optional.of(new Line(
                                rows.getLong(1),
                                rows.getLong(2),
                                rows.getString(3),
                                labelled ? rows.getString(4) : null,
                                labelled && rows.getBoolean(5)))
                        : Optional.<Line>empty())
                .orElse(null);
    }

    @Override
    public void close() {
        session.run(connection -> rows.close());
    }
}
