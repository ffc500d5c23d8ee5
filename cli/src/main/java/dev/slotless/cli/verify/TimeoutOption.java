package dev.slotless.cli.verify;

import dev.slotless.cli.terminal.Seconds;
import java.time.Duration;
import picocli.CommandLine.Option;

/** The option that says how long to wait for a pipeline which stands still. */
public final class TimeoutOption {
    @Option(
            names = "--timeout",
            order = 10,
            paramLabel = "TIME",
            converter = Seconds.class,
            description = "Give up waiting for the pipeline once it has not moved for so long. Default: 60s.")
    private Duration timeout = Duration.ofMinutes(1);

    public Duration value() {
        return timeout;
    }
}
