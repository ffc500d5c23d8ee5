package dev.slotless.source.catalog;

import dev.slotless.jdbc.Sql;
import dev.slotless.jdbc.TableName;

/** What to tell a user who has to act. */
public final class Remedies {
    public static final String ASK_A_DBA =
            "have a DBA run the output of: slotless sql install --config <this connector's file>";

    private Remedies() {}

    static String forUnloggedChange(TableName table, boolean rowsMayBeGone) {
        String clear = "To empty the table downstream and publish it again, run"
                + " SELECT slotless.resnapshot(%1$s, clear => true); ";
        return ((rowsMayBeGone ? clear : "")
                        + "To publish its rows again over what is there, run SELECT slotless.resnapshot(%1$s); "
                        + "To go on without what is missing, run SELECT slotless.accept(%1$s); "
                        + "Do so in the source database, then restart the task.")
                .formatted(Sql.literal(table.toString()));
    }

    static String forLostName(TableName table) {
        return "Give it its name back; or see that the lists match its new name, and run SELECT slotless.accept("
                + Sql.literal(table.toString()) + "); in the source database. Then restart the task.";
    }
}
