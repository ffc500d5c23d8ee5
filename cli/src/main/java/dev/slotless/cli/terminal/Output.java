package dev.slotless.cli.terminal;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.io.PrintWriter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A command's answer goes to standard output, as text or as JSON, and its progress to standard error. */
public final class Output {
    private static final ObjectMapper JSON =
            new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Option(names = "--json", order = 99, description = "Print the answer as one line of JSON.")
    private boolean json;

    public Console progress() {
        return new Console(spec.commandLine().getErr());
    }

    /** Returns false once nobody reads any more. */
    public boolean print(Object answer, String text) {
        PrintWriter out = spec.commandLine().getOut();
        out.println(json ? JSON.valueToTree(answer).toString() : text.stripTrailing());
        return !out.checkError();
    }
}
