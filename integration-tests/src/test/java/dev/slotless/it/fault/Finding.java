package dev.slotless.it.fault;

/** A broken promise. */
record Finding(Kind kind, String detail) {
    enum Kind {
        LOST,
        APPLIED_TWICE,
        WENT_BACKWARDS,
        TORN,
        NEVER_COMMITTED
    }

    @Override
    public String toString() {
        return kind + ": " + detail;
    }
}
