package dev.slotless.bench;

import java.util.function.BooleanSupplier;

/** What carries an origin's changes to a copy. */
interface Carrier extends AutoCloseable {
    /** Returns once the rows that the origin has are on their way. */
    void start();

    /** Stops reading the source, so that a backlog builds up there. */
    void hold();

    /** Reads the source again. */
    void resume();

    /** Resumes, and returns when start-up is over and the backlog has begun to move. */
    void release();

    /** Ends with an error as soon as the carrier has failed. */
    void await(String what, BooleanSupplier condition);

    @Override
    void close();
}
