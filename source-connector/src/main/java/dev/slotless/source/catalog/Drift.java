package dev.slotless.source.catalog;

import dev.slotless.source.catalog.Facts.Column;
import dev.slotless.source.catalog.Facts.Trigger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** A change to a table's rows that no event shows, found by comparing two looks at the catalog. */
record Drift(Response response, String cause) {

    /** From the mildest on. */
    enum Response {
        /** Rows gained or changed values: publishing them again is enough. */
        SNAPSHOT,
        /** The user removed rows on purpose, by TRUNCATE or a new filter: empty the table downstream first. */
        CLEAR,
        /** Rows may be gone or under other keys. Only the user can say that the copy is to be emptied. */
        STOP
    }

    /** For a table that still has its name. New partitions are left to the caller, since they take a query. */
    static List<Drift> between(Facts before, Facts now) {
        return new Comparison(before, now).run();
    }

    private static final class Comparison {
        private final Facts before;
        private final Facts now;
        private final boolean upgraded;
        private final List<Drift> found = new ArrayList<>();

        Comparison(Facts before, Facts now) {
            this.before = before;
            this.now = now;
            this.upgraded = !before.catalog().equals(now.catalog());
        }

        List<Drift> run() {
            if (now.named() != before.relation() || before.named() == 0) {
                add(Response.STOP, "another table has taken its name");
            } else {
                partitions();
                triggers();
                if (!now.key().equals(before.key())) {
                    add(Response.STOP, "its key has changed, so its rows would come under new record keys");
                }
                if (!now.filter().equals(before.filter())) {
                    add(Response.CLEAR, "its row filter has changed");
                }
                columns();
            }
            return found;
        }

        private void partitions() {
            for (long leaf : before.files().keySet()) {
                if (!now.files().containsKey(leaf)) {
                    add(Response.STOP, "a partition was detached or dropped, and its rows went without events");
                } else if (rewritten(leaf) && !before.triggers().isEmpty() && !before.logsTruncateOf(leaf)) {
                    add(Response.CLEAR, "a new partition may have been truncated before it had its trigger");
                }
            }
        }

        private void triggers() {
            before.triggers().forEach((id, was) -> {
                Trigger is = now.triggers().get(id);
                if (!now.files().containsKey(id.table()) && before.files().containsKey(id.table())) {
                    return;
                }
                if (is == null) {
                    add(Response.STOP, "trigger " + id.name() + " was dropped, so changes were not logged");
                } else if (!upgraded && !is.xmin().equals(was.xmin())) {
                    add(Response.STOP, "trigger " + id.name() + " was disabled or altered, so changes may be missing");
                }
            });
            now.triggers().forEach((id, is) -> {
                if (!is.enabled()) {
                    add(Response.STOP, "trigger " + id.name() + " is not ENABLE ALWAYS, so changes may be missing");
                }
            });
        }

        private void columns() {
            boolean rewritten = before.files().keySet().stream().anyMatch(this::rewritten);
            now.columns().forEach((number, is) -> {
                Column was = before.columns().get(number);
                if (was == null) {
                    if (!is.hidden() && (is.filled() || rewritten)) {
                        add(Response.SNAPSHOT, "column " + is.name() + " was added with values for existing rows");
                    }
                    return;
                }
                boolean converted = converted(was, is, rewritten);
                if (filters(was) && (converted || !is.name().equals(was.name()))) {
                    add(Response.STOP, "column " + was.name() + ", which its row filter uses, was renamed or retyped");
                } else if (converted && now.key().contains(number)) {
                    add(Response.STOP, "key column " + is.name() + " was retyped, so its keys may have changed");
                } else if (converted && !is.hidden()) {
                    add(Response.SNAPSHOT, "the values of column " + is.name() + " were converted");
                } else if (was.hidden() && !is.hidden()) {
                    add(Response.SNAPSHOT, "column " + is.name() + " is no longer excluded");
                }
            });
            before.columns().forEach((number, was) -> {
                if (!now.columns().containsKey(number) && filters(was)) {
                    add(Response.STOP, "column " + was.name() + ", which its row filter uses, was dropped");
                }
            });
        }

        /** A retype to the same type, with USING, shows only in a new file and a touched catalog row. */
        private static boolean converted(Column was, Column is, boolean rewritten) {
            return is.type() != was.type()
                    || (rewritten
                            && !is.xmin().equals(was.xmin())
                            && Collections.disjoint(is.dependants(), was.dependants()))
                    || !is.shape().equals(was.shape())
                    || !is.labels().containsAll(was.labels());
        }

        private boolean rewritten(long leaf) {
            Long file = now.files().get(leaf);
            return !upgraded && file != null && !file.equals(before.files().get(leaf));
        }

        /** Errs towards yes. A filter that the user has since replaced no longer counts. */
        private boolean filters(Column column) {
            String word = "(?s).*(?<![\\w$])" + Pattern.quote(column.name().toLowerCase(Locale.ROOT)) + "(?![\\w$]).*";
            return now.filter().equals(before.filter())
                    && now.filter().toLowerCase(Locale.ROOT).matches(word);
        }

        private void add(Response response, String cause) {
            found.add(new Drift(response, cause));
        }
    }
}
