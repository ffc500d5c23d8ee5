package dev.slotless.it.docs;

import dev.slotless.it.harness.TestDatabase;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** What a database's new sessions run, as its server logs it. */
final class StatementLog {
    /** An entry's further lines begin with a tab. */
    private static final Pattern ENTRY = Pattern.compile(
            "\\[(\\d+)] (?:LOG:  (?:statement|execute \\S+): |DETAIL:  (?=[Pp]arameters: ))(.*(?:\n\t.*)*)",
            Pattern.UNIX_LINES);

    private final TestDatabase database;
    private final int start;

    StatementLog(TestDatabase database) {
        this.database = database;
        start = database.server().log().length();
        database.asSuperuser().execute("ALTER DATABASE " + database.name() + " SET log_statement = 'all'");
    }

    /** The first transaction with a statement that begins so. A statement's parameters are an entry of their own. */
    List<String> transactionWith(String beginning) {
        List<MatchResult> entries = ENTRY.matcher(database.server().log().substring(start))
                .results()
                .toList();
        MatchResult sought = entries.stream()
                .filter(entry -> entry.group(2).startsWith(beginning))
                .findFirst()
                .orElseThrow(() -> new AssertionError("The server has logged no " + beginning));
        List<MatchResult> session = entries.stream()
                .filter(entry -> entry.group(1).equals(sought.group(1)))
                .toList();
        List<String> texts = session.stream()
                .map(entry -> entry.group(2).replace("\n\t", "\n").strip())
                .toList();
        int at = session.indexOf(sought);
        int begin = texts.subList(0, at).lastIndexOf("BEGIN");
        int commit = at + texts.subList(at, texts.size()).indexOf("COMMIT");
        return texts.subList(begin, commit + 1);
    }
}
