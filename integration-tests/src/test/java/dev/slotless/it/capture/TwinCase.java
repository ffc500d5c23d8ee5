package dev.slotless.it.capture;

import dev.slotless.jdbc.Sql;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A case of {@code twin.sql}, whose head describes the format. */
record TwinCase(String name, Set<String> options, List<String> statements) {
    private static final String OPTION = "(?:\\d+\\+|plain|partitioned|gap)";
    private static final Pattern HEAD = Pattern.compile("([^\\[]+?)(?: \\[(" + OPTION + "(?: " + OPTION + ")*)])?");

    static List<TwinCase> all() {
        return Stream.of(Sql.resource(TwinCase.class, "twin.sql").split("\n-- # "))
                .skip(1)
                .map(TwinCase::parse)
                .toList();
    }

    private static TwinCase parse(String text) {
        List<String> lines = text.replaceAll("\n +", " ").lines().toList();
        Matcher head = HEAD.matcher(lines.get(0));
        if (!head.matches()) {
            throw new IllegalArgumentException("Unknown options in twin.sql: " + lines.get(0));
        }
        return new TwinCase(
                head.group(1),
                head.group(2) == null ? Set.of() : Set.of(head.group(2).split(" ")),
                lines.stream()
                        .skip(1)
                        .filter(line -> !line.isBlank() && !line.startsWith("--"))
                        .toList());
    }

    boolean appliesTo(int version, boolean partitioned) {
        return !options.contains(partitioned ? "plain" : "partitioned")
                && options.stream()
                        .filter(option -> option.endsWith("+"))
                        .allMatch(option -> version >= Integer.parseInt(option.replace("+", "")));
    }

    boolean leavesAGap() {
        return options.contains("gap");
    }
}
