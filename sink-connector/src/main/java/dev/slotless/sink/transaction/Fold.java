package dev.slotless.sink.transaction;

import dev.slotless.sink.table.Binding;
import dev.slotless.sink.table.UnchangedValues;
import dev.slotless.sink.transaction.Step.Kind;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What consecutive steps come to in one table. A statement may touch a row only once, so not every step can join. */
final class Fold {
    private final Binding binding;
    private final Map<Object, Step> net = new LinkedHashMap<>();

    /** The keys that rows have moved from, or without a key the rows that were written. */
    private final Set<List<@Nullable String>> closed = new HashSet<>();

    Fold(Binding binding) {
        this.binding = binding;
    }

    Binding binding() {
        return binding;
    }

    List<Step> steps(Kind kind) {
        List<Step> steps = new ArrayList<>();
        for (Step step : net.values()) {
            if (step.kind() == kind) {
                steps.add(step);
            }
        }
        return steps;
    }

    /** False for a step that has to wait for the next statement. */
    boolean add(Step step) {
        if (!step.binding().equals(binding)) {
            return false;
        }
        return binding.key().isEmpty() ? addKeyless(step) : addKeyed(step);
    }

    private boolean addKeyless(Step step) {
        if (closed.contains(step.before())) {
            return false;
        }
        if (!step.removes()) {
            closed.add(step.after());
        }
        net.put(net.size(), step);
        return true;
    }

    private boolean addKeyed(Step step) {
        List<@Nullable String> key = step.kind() == Kind.PUT ? step.newIdentity() : step.oldIdentity();
        Step earlier = net.get(key);
        if (closed.contains(key)) {
            return false;
        }
        if (earlier != null && step.isPartial()) {
            if (!earlier.removes()) {
                Step base = earlier.kind() == Kind.MOVE ? earlier : step;
                net.put(key, base.as(base.kind(), base.before(), UnchangedValues.merge(earlier.after(), step.after())));
            }
            return !earlier.removes();
        }
        if (earlier != null && earlier.kind() == Kind.MOVE) {
            if (step.kind() == Kind.PUT) {
                net.put(key, earlier.as(Kind.MOVE, earlier.before(), step.after()));
            }
            return step.kind() == Kind.PUT;
        }
        if (step.kind() != Kind.MOVE) {
            net.put(key, step);
            return true;
        }
        List<@Nullable String> target = step.newIdentity();
        if (closed.contains(target) || net.containsKey(target)) {
            return false;
        }
        net.remove(key);
        closed.add(key);
        net.put(target, step);
        return true;
    }
}
