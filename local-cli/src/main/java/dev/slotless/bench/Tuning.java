package dev.slotless.bench;

/** What the connectors are set up for. */
enum Tuning {
    DEFAULTS,
    THROUGHPUT,
    LATENCY
}
