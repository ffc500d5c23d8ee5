package dev.slotless.it.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The relative links of the README, the changelog and {@code docs/}. It starts no server. */
class LinksIT {
    private static final Pattern CODE_BLOCK = Pattern.compile("(?ms)^ *```.*?^ *```$");
    private static final Pattern RELATIVE_LINK = Pattern.compile("\\[([^\\[\\]]*)]\\((?![a-z]+:)([^)#]*)#?([^)]*)\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");
    private static final Pattern WORD = Pattern.compile("\\w+");

    @Test
    void everyLinkResolves() throws IOException {
        List<String> broken = new ArrayList<>();
        int checked = 0;
        for (Path page : pages()) {
            for (MatchResult link : RELATIVE_LINK.matcher(prose(page)).results().toList()) {
                Path target = link.group(2).isEmpty() ? page : page.resolveSibling(link.group(2));
                problem(link.group(1), target, link.group(3))
                        .ifPresent(why -> broken.add(page.getFileName() + ": " + link.group() + " " + why));
                checked++;
            }
        }

        assertThat(checked).isPositive();
        assertThat(broken).isEmpty();
    }

    @Test
    void theReadmeListsEveryPage() throws IOException {
        String readme = prose(Checkout.root().resolve("README.md"));

        assertThat(manual()).allSatisfy(page -> assertThat(readme).contains("(docs/" + page.getFileName() + ")"));
    }

    private static Optional<String> problem(String text, Path target, String anchor) throws IOException {
        if (!Files.exists(target)) {
            return Optional.of("leads to no file");
        }
        if (!anchor.isEmpty() && !anchors(target).contains(anchor)) {
            return Optional.of("leads to no heading");
        }
        // A link such as `WindowStore.next` also goes stale when only the method is renamed.
        if (text.startsWith("`") && target.toString().matches(".*\\.(java|sql)")) {
            Set<String> words = new HashSet<>(words(target.getFileName() + " " + Files.readString(target)));
            if (!words.containsAll(words(text))) {
                return Optional.of("names something that the file does not");
            }
        }
        return Optional.empty();
    }

    /** As GitHub derives them from the headings. */
    private static List<String> anchors(Path page) throws IOException {
        return HEADING.matcher(prose(page))
                .results()
                .map(heading -> heading.group(1)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static List<String> words(String text) {
        return WORD.matcher(text).results().map(MatchResult::group).toList();
    }

    private static String prose(Path page) throws IOException {
        return CODE_BLOCK.matcher(Files.readString(page)).replaceAll("");
    }

    private static List<Path> pages() throws IOException {
        return Stream.concat(Stream.of("README.md", "CHANGELOG.md").map(Checkout.root()::resolve), manual().stream())
                .toList();
    }

    private static List<Path> manual() throws IOException {
        try (Stream<Path> files = Files.list(Checkout.root().resolve("docs"))) {
            return files.filter(file -> file.toString().endsWith(".md"))
                    .sorted()
                    .toList();
        }
    }
}
