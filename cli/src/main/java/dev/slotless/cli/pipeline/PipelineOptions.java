package dev.slotless.cli.pipeline;

import java.util.Map;
import picocli.CommandLine.Option;

/** The options that name a pipeline. */
public final class PipelineOptions {
    /** For a command's help. */
    public static final String FOOTER = """
            %nAll else comes from the connectors' configurations. A variable such as SLOTLESS_SOURCE_DATABASE_PASSWORD or \
            SLOTLESS_SINK_CONNECTION_URL replaces that setting. SLOTLESS_CONNECT_USER and SLOTLESS_CONNECT_PASSWORD log in \
            to Connect.%n%nExits with 0 if all is well, 1 if not, and 2 if it could not check.""";

    @Option(
            names = "--connect",
            required = true,
            order = 1,
            paramLabel = "URL",
            description = "Connect's REST API, such as http://localhost:8083.")
    private String connect = "";

    @Option(names = "--source", required = true, order = 2, paramLabel = "NAME", description = "The source connector.")
    private String source = "";

    @Option(names = "--sink", required = true, order = 3, paramLabel = "NAME", description = "The sink connector.")
    private String sink = "";

    public Pipeline open() {
        Map<String, String> environment = System.getenv();
        ConnectApi api = new ConnectApi(connect, environment);
        return new Pipeline(api, source, sink, environment);
    }
}
