package dev.slotless.it.docs;

import java.util.Map;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A page in which each {@code <!-- sample: name -->} stands before a code block that a test fills. */
final class SamplePage {
    private static final Pattern SAMPLE = Pattern.compile("(?s)(<!-- sample: ([\\w-]+) -->\n```\\w*\n).*?```");

    private SamplePage() {}

    static String fill(String page, Map<String, String> samples) {
        TreeSet<String> wanted = new TreeSet<>();
        SAMPLE.matcher(page).results().forEach(block -> wanted.add(block.group(2)));
        if (!wanted.equals(samples.keySet())) {
            throw new AssertionError("The page has the samples " + wanted + ", and the test " + samples.keySet());
        }
        return SAMPLE.matcher(page)
                .replaceAll(block -> Matcher.quoteReplacement(
                        block.group(1) + samples.get(block.group(2)).strip() + "\n```"));
    }
}
