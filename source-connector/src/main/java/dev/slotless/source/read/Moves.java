package dev.slotless.source.read;

import dev.slotless.record.Operation;
import dev.slotless.source.publish.Change;
import dev.slotless.source.publish.Publisher;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Joins the delete, the insert and the MOVE event that a row's move between partitions logs into one update. Without
 * the third, as before PostgreSQL 15, the first two go out as they are.
 */
final class Moves {
    private final Publisher publisher;
    private final Set<Operation> skipped;
    private @Nullable Change delete;
    private @Nullable Change insert;

    Moves(Publisher publisher, Set<Operation> skipped) {
        this.skipped = skipped;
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
            publish(change);
        }
    }

    /** The update takes the delete's position, so that a restart within it reads all three events again. */
    void addMove(Change move) throws InterruptedException {
        if (delete != null
                && insert != null
                && delete.position().sameTransaction(move.position())
                && Objects.equals(delete.before(), move.before())
                && Objects.equals(insert.after(), move.after())) {
            publish(new Change(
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

    /** Operations are skipped only here, once it is known which they are. */
    private void publish(Change change) throws InterruptedException {
        if (!skipped.contains(change.operation())) {
            publisher.add(change);
        }
    }

    void drain() throws InterruptedException {
        if (delete != null) {
            publish(delete);
        }
        if (insert != null) {
            publish(insert);
        }
        delete = null;
        insert = null;
    }
}
