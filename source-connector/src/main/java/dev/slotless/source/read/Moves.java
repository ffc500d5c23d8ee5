package dev.slotless.source.read;

import dev.slotless.record.Operation;
import dev.slotless.source.publish.Change;
import dev.slotless.source.publish.Publisher;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Joins the delete, the insert and the MOVE event that a row's move between partitions logs into one update. Without
 * the third, as before PostgreSQL 15, the first two go out as they are.
 */
final class Moves {
    private final Publisher publisher;
    private @Nullable Change delete;
    private @Nullable Change insert;

    Moves(Publisher publisher) {
        this.publisher = publisher;
    }

    void add(Change change, boolean partitioned) throws InterruptedException {
        if (delete != null && insert == null && change.operation() == Operation.CREATE) {
            insert = change;
            return;
        }
        drain();
        if (partitioned && change.operation() == Operation.DELETE) {
            delete = change;
        } else {
            publisher.add(change);
        }
    }

    /** The update takes the delete's position, so that a restart within it reads all three events again. */
    void addMove(Change move) throws InterruptedException {
        if (delete != null
                && insert != null
                && delete.position().sameTransaction(move.position())
                && Objects.equals(delete.before(), move.before())
                && Objects.equals(insert.after(), move.after())) {
            publisher.add(new Change(
                    move.layout(),
                    Operation.UPDATE,
                    move.before(),
                    move.after(),
                    delete.position(),
                    move.micros(),
                    move.bytes()));
            delete = null;
            insert = null;
        }
    }

    void drain() throws InterruptedException {
        if (delete != null) {
            publisher.add(delete);
        }
        if (insert != null) {
            publisher.add(insert);
        }
        delete = null;
        insert = null;
    }
}
