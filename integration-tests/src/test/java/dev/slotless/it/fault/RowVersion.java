package dev.slotless.it.fault;

/** The version that a writer's transaction gave a row. */
record RowVersion(WorkloadTable table, long id, int version, long tx) {
    /** A delete is a row's highest version, since no id is used again. */
    static final int DELETED = Integer.MAX_VALUE;

    boolean isDelete() {
        return version == DELETED;
    }

    RowVersion orLater(RowVersion other) {
        return other.version > version ? other : this;
    }

    @Override
    public String toString() {
        return "%s row %d, %s by transaction %d"
                .formatted(table, id, isDelete() ? "deleted" : "version " + version, tx);
    }
}
