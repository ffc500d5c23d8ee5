package dev.slotless.source.catalog;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;
import org.apache.kafka.connect.errors.ConnectException;

/** What to tell a user who has to act. */
public final class Remedies {
    public static final String ASK_A_DBA =
            "have a DBA run the output of: slotless sql install --config <this connector's file>";

    private Remedies() {}

    /** The stop for a table that changed in a way that the log does not show. */
    public static ConnectException unlogged(TableName table, String cause, boolean rowsMayBeGone) {
        String name = Sql.literal(table.toString());
        String resnapshot = rowsMayBeGone
                ? "To empty the table downstream and publish it again, run SELECT slotless.resnapshot(%s, clear => true);"
                : "To publish the table again, run SELECT slotless.resnapshot(%s);";
        return new ConnectException(("Table %s: %s. %s To go on without that, run SELECT slotless.accept(%s); Either"
                        + " runs in the source database. Then restart the task.")
                .formatted(table, cause, resnapshot.formatted(name), name));
    }
}
