package dev.slotless.source.catalog;

import dev.slotless.source.catalog.TableCatalogState.Column;
import dev.slotless.source.catalog.TableCatalogState.Trigger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * A change to a table's rows that no event shows, found by comparing two catalog polls.
 *
 * @param cause saved in {@code cdc_gaps}, and compared when the user accepts the gap: keep its wording stable
 */
record UnloggedChange(Action action, String cause) {

    /** What the connector must do about it, the mildest first. */
    enum Action {
        /** Rows gained or changed values: publishing them again is enough. */
        SNAPSHOT,
        /** The user removed rows on purpose, by TRUNCATE or a new filter: empty the table downstream first. */
        CLEAR,
        /** Rows may be gone or have other keys. Only the user may decide to empty the copy. */
        STOP
    }

    /** For a table that still has its name. New partitions are left to the caller, since they take a query. */
    static List<UnloggedChange> between(TableCatalogState before, TableCatalogState now) {
        return new Comparison(before, now).run();
    }

    private static final class Comparison {
        private final TableCatalogState before;
        private final TableCatalogState now;
        private final boolean upgraded;
        private final List<UnloggedChange> found = new ArrayList<>();

        Comparison(TableCatalogState before, TableCatalogState now) {
            this.before = before;
            this.now = now;
            this.upgraded = !before.catalogVersion().equals(now.catalogVersion());
        }

        List<UnloggedChange> run() {
            if (now.relationWithName() != before.relation() || before.relationWithName() == 0) {
                add(Action.STOP, "another table has taken its name");
            } else {
                comparePartitions();
                compareTriggers();
                if (!now.key().equals(before.key())) {
                    add(Action.STOP, "its key has changed, so its rows would come under new record keys");
                }
                if (!now.filter().equals(before.filter())) {
                    add(Action.CLEAR, "its row filter has changed");
                }
                compareColumns();
            }
            return found;
        }

        private void comparePartitions() {
            for (long leaf : before.files().keySet()) {
                if (!now.files().containsKey(leaf)) {
                    add(Action.STOP, "a partition was detached or dropped, and its rows went without events");
                } else if (rewritten(leaf) && !before.triggers().isEmpty() && !before.hasTruncateTrigger(leaf)) {
                    add(Action.CLEAR, "a new partition may have been truncated before it had its trigger");
                }
            }
        }

        private void compareTriggers() {
            before.triggers().forEach((id, was) -> {
                Trigger is = now.triggers().get(id);
                if (!now.files().containsKey(id.table()) && before.files().containsKey(id.table())) {
                    return;
                }
                if (is == null) {
                    add(Action.STOP, "trigger " + id.name() + " was dropped, so changes were not logged");
                } else if (!upgraded && !is.xmin().equals(was.xmin())) {
                    add(Action.STOP, "trigger " + id.name() + " was disabled or altered, so changes may be missing");
                }
            });
            now.triggers().forEach((id, is) -> {
                if (!is.enabled()) {
                    add(Action.STOP, "trigger " + id.name() + " is not ENABLE ALWAYS, so changes may be missing");
                }
            });
        }

        private void compareColumns() {
            boolean rewritten = before.files().keySet().stream().anyMatch(this::rewritten);
            now.columns().forEach((number, is) -> {
                Column was = before.columns().get(number);
                if (was == null) {
                    if (!is.excluded() && (is.hasMissingValue() || rewritten)) {
                        add(Action.SNAPSHOT, "column " + is.name() + " was added with values for existing rows");
                    }
                    return;
                }
                boolean converted = converted(was, is, rewritten);
                if (usedByFilter(was) && (converted || !is.name().equals(was.name()))) {
                    add(Action.STOP, "column " + was.name() + ", which its row filter uses, was renamed or retyped");
                } else if (converted && now.key().contains(number)) {
                    add(Action.STOP, "key column " + is.name() + " was retyped, so its keys may have changed");
                } else if (converted && !is.excluded()) {
                    add(Action.SNAPSHOT, "the values of column " + is.name() + " were converted");
                } else if (was.excluded() && !is.excluded()) {
                    add(Action.SNAPSHOT, "column " + is.name() + " is no longer excluded");
                }
            });
            before.columns().forEach((number, was) -> {
                if (!now.columns().containsKey(number) && usedByFilter(was)) {
                    add(Action.STOP, "column " + was.name() + ", which its row filter uses, was dropped");
                }
            });
        }

        /**
         * ALTER TYPE with USING may keep the type. It then shows only as a rewrite that also changed the column's
         * catalog row, and rebuilt its default and indexes.
         */
        private static boolean converted(Column was, Column is, boolean rewritten) {
            return is.type() != was.type()
                    || (rewritten
                            && !is.xmin().equals(was.xmin())
                            && Collections.disjoint(is.dependents(), was.dependents()))
                    || !is.shape().equals(was.shape())
                    || !is.labels().containsAll(was.labels());
        }

        private boolean rewritten(long leaf) {
            Long file = now.files().get(leaf);
            return !upgraded && file != null && !file.equals(before.files().get(leaf));
        }

        /** Whether the row filter has the column's name as a word. False if the filter was replaced. */
        private boolean usedByFilter(Column column) {
            String word = "(?s).*(?<![\\w$])" + Pattern.quote(column.name().toLowerCase(Locale.ROOT)) + "(?![\\w$]).*";
            return now.filter().equals(before.filter())
                    && now.filter().toLowerCase(Locale.ROOT).matches(word);
        }

        private void add(Action action, String cause) {
            found.add(new UnloggedChange(action, cause));
        }
    }
}
