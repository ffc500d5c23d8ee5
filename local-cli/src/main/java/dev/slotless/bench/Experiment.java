package dev.slotless.bench;

/** How a measure gets one sample. What its runs share is released on closing. */
interface Experiment extends AutoCloseable {
    Sample run(Contender contender, int size, Profiler profiler);

    @Override
    default void close() {}
}
