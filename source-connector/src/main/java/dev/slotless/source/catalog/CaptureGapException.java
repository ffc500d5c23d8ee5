package dev.slotless.source.catalog;

import dev.slotless.jdbc.TableName;
import org.apache.kafka.connect.errors.ConnectException;

/** Stops the task because a table changed in a way that the log does not show. */
final class CaptureGapException extends ConnectException {
    private final String reason;

    CaptureGapException(TableName table, String reason, String remedy) {
        super("Table " + table + ": " + reason + ". " + remedy);
        this.reason = reason;
    }

    String reason() {
        return reason;
    }
}
