package dev.slotless.source.catalog;

import dev.slotless.jdbc.TableName;
import org.apache.kafka.connect.errors.ConnectException;

/** The stop for a table that changed in a way that the log does not show. */
final class Gap extends ConnectException {
    private final String reason;

    Gap(TableName table, String reason, String remedy) {
        super("Table " + table + ": " + reason + ". " + remedy);
        this.reason = reason;
    }

    String reason() {
        return reason;
    }
}
