package dev.slotless.sink.schema;

import dev.slotless.record.Provenance;
import dev.slotless.sink.decode.Change;
import java.util.Collection;
import java.util.List;
import java.util.Locale;

/** Matches another database's names with the destination's, whose letter case may differ. */
final class NameMatcher {
    private NameMatcher() {}

    /**
     * The name itself if it is present, else the one that differs from it in case alone, else the name to create.
     *
     * @param siblings the source's names of the same kind; two that differ in case alone must match exactly
     */
    static String choose(Change change, String name, Collection<String> present, Collection<String> siblings) {
        if (present.contains(name) || alike(name, siblings).size() > 1) {
            return name;
        }
        List<String> candidates = alike(name, present);
        if (candidates.size() > 1) {
            throw change.refused("The name '" + name + "' could mean any of " + candidates
                    + " in the destination. Rename one of them to exactly that");
        }
        if (!candidates.isEmpty()) {
            return candidates.get(0);
        }
        // Elsewhere, upper case is what a name without quotes becomes. In PostgreSQL somebody asked for it.
        boolean unquoted = name.equals(name.toUpperCase(Locale.ROOT))
                && !new Provenance(change.record().value()).isFromPostgres();
        return unquoted ? name.toLowerCase(Locale.ROOT) : name;
    }

    private static List<String> alike(String name, Collection<String> names) {
        return names.stream().filter(name::equalsIgnoreCase).distinct().sorted().toList();
    }
}
