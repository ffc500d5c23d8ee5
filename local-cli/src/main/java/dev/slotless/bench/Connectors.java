package dev.slotless.bench;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.slotless.cli.terminal.CommandFailedException;
import dev.slotless.cluster.ConnectClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** Connectors in the worker, and the topics between them. Closing removes both. */
final class Connectors implements AutoCloseable {
    private final Testbed testbed;
    private final List<String> topics;
    private final List<String> running = new ArrayList<>();

    /** Creates the topics with one partition each, so that no run pays for that. */
    Connectors(Testbed testbed, List<String> topics) {
        this.testbed = testbed;
        this.topics = topics;
        testbed.topics().createAll(topics);
    }

    /** Returns its name at once. */
    String add(String role, Map<String, String> settings) {
        String name = testbed.newName() + "-" + role;
        connect().put(name, settings);
        running.add(name);
        return name;
    }

    /** Returns when its task has started and has been given its partitions. */
    String addSink(Map<String, String> settings) {
        String name = add("sink", settings);
        String group = "connect-" + name;
        await(name + " to start", () -> connect().status(name).isRunning());
        await(
                name + " to get its partitions",
                () -> testbed.topics()
                        .admin()
                        .describeConsumerGroups(List.of(group))
                        .all()
                        .toCompletionStage()
                        // The group does not exist until the task first polls.
                        .handle((groups, unknown) -> groups != null
                                && requireNonNull(groups.get(group)).members().stream()
                                        .anyMatch(member -> !member.assignment()
                                                .topicPartitions()
                                                .isEmpty()))
                        .toCompletableFuture()
                        .join());
        return name;
    }

    private ConnectClient connect() {
        return testbed.worker().client();
    }

    void remove(String name) {
        connect().stop(name);
        connect().delete(name);
        running.remove(name);
    }

    /** How many records the first topic has. */
    long published() {
        return testbed.topics().endOffsets(topics.subList(0, 1)).values().stream()
                .mapToLong(Long::longValue)
                .sum();
    }

    void await(String what, BooleanSupplier condition) {
        Poll.until(what, condition, () -> running.forEach(this::requireAlive));
    }

    private void requireAlive(String name) {
        connect().status(name).failure().ifPresent(trace -> {
            String causes = trace.lines().filter(line -> !line.startsWith("\t")).collect(joining("\n"));
            throw new CommandFailedException(name + " failed: " + causes);
        });
    }

    @Override
    public void close() {
        List.copyOf(running).forEach(this::remove);
        testbed.topics().delete(topics);
    }
}
