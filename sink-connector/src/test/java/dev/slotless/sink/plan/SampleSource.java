package dev.slotless.sink.plan;

import static dev.slotless.record.Mark.KEY_CHANGE;
import static dev.slotless.record.Mark.TRANSACTION_END;
import static dev.slotless.record.Mark.WINDOW_END;
import static dev.slotless.sink.SampleChange.change;

import dev.slotless.record.Mark;
import dev.slotless.sink.SampleChange;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Runs random statements on a few keys, and keeps the changes that they publish and the rows that they leave. */
final class SampleSource {
    final List<SampleChange> changes = new ArrayList<>();

    private final Map<String, List<String>> tables = new HashMap<>();
    private final Random random;
    private int transaction = 1;

    SampleSource(Random random) {
        this.random = random;
    }

    List<String> rows(String table) {
        return table(table).stream().sorted().toList();
    }

    /** Runs statements on some tables, in transactions, and ends the window. */
    void run(int statements, List<String> names) {
        for (int i = 0; i < statements; i++) {
            int published = changes.size();
            statement(names.get(random.nextInt(names.size())));
            if (changes.size() > published && random.nextInt(3) == 0) {
                changes.get(changes.size() - 1).marked(TRANSACTION_END);
                transaction++;
            }
        }
        if (!changes.isEmpty()) {
            changes.get(changes.size() - 1).marked(TRANSACTION_END, WINDOW_END);
            transaction++;
        }
    }

    private void statement(String name) {
        List<String> table = table(name);
        String row = digit() + "," + digit() + "," + random.nextInt(2);
        String parent = SampleTables.PARENTS.get(name);
        if (parent != null && find(parent, row.substring(2, 3)) == null) {
            return;
        }
        boolean keyless = name.equals("log");
        String taken = keyless ? null : find(name, row.substring(0, 1));
        String old = table.isEmpty() ? null : table.get(random.nextInt(table.size()));
        boolean isParent = SampleTables.PARENTS.containsValue(name);
        int choice = random.nextInt(12);
        if (old != null && choice == 0 && !isParent) {
            table.clear();
            publish(name, "t");
        } else if (old != null && choice < 4) {
            delete(name, old);
        } else if (taken != null) {
            boolean omits = taken.endsWith(row.substring(4)) && random.nextBoolean();
            table.set(table.indexOf(taken), row);
            publish(name, "u " + (omits ? row.substring(0, 4) + "?" : row));
        } else if (old != null && choice < 7 && !isParent) {
            table.set(table.indexOf(old), row);
            if (keyless) {
                publish(name, "u " + old + ">" + row);
            } else {
                publish(name, "d " + old, KEY_CHANGE);
                publish(name, "c " + row, KEY_CHANGE);
            }
        } else {
            table.add(row);
            publish(name, "c " + row);
        }
    }

    /** A parent's delete is published before its children's, which violates their foreign key for a moment. */
    private void delete(String name, String row) {
        table(name).remove(row);
        publish(name, "d " + row);
        SampleTables.PARENTS.forEach((child, parent) -> {
            if (parent.equals(name)) {
                rows(child).stream()
                        .filter(other -> other.charAt(2) == row.charAt(0))
                        .forEach(other -> delete(child, other));
            }
        });
    }

    private void publish(String table, String text, Mark... marks) {
        changes.add(change(table + ": " + text).marked(marks).position(1, transaction, changes.size()));
    }

    private String find(String table, String key) {
        return table(table).stream()
                .filter(row -> row.startsWith(key))
                .findAny()
                .orElse(null);
    }

    private List<String> table(String name) {
        return tables.computeIfAbsent(name, absent -> new ArrayList<>());
    }

    private int digit() {
        return random.nextInt(3);
    }
}
