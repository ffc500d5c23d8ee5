package dev.slotless.sink.plan;

import static java.util.stream.Collectors.toSet;

import dev.slotless.sink.schema.Table;
import dev.slotless.sink.schema.Table.Reference;
import java.util.List;
import java.util.Set;

/** The foreign keys from and to one table through which the destination changes rows on its own. */
record ReferentialActions(List<Reference> references) {
    static final ReferentialActions NONE = new ReferentialActions(List.of());

    static ReferentialActions of(Table table) {
        return new ReferentialActions(table.references().stream()
                .filter(key -> key.actsOnUpdate() || key.actsOnDelete())
                .toList());
    }

    boolean isEmpty() {
        return references.isEmpty();
    }

    /** Whether a foreign key deletes the children of this table's rows. */
    boolean cascadeDeletes() {
        return !isEmpty() && references.stream().anyMatch(key -> key.incoming() && key.cascadesDeletes());
    }

    boolean writeToChildren() {
        return !isEmpty() && references.stream().anyMatch(Reference::incoming);
    }

    /** Whether a parent's change can write to this table, so that a row may rightly be gone or have moved. */
    boolean writeToTable() {
        return references.stream().anyMatch(reference -> !reference.incoming());
    }

    /** Whether a parent's change can rewrite this column. */
    boolean writeTo(String column) {
        return references.stream()
                .anyMatch(reference ->
                        !reference.incoming() && reference.columns().contains(column));
    }

    /** The columns that children refer to, where those are not the key. */
    Set<String> referencedBeside(Set<String> key) {
        return references.stream()
                .filter(reference ->
                        reference.incoming() && !reference.columns().equals(key))
                .flatMap(reference -> reference.columns().stream())
                .collect(toSet());
    }
}
