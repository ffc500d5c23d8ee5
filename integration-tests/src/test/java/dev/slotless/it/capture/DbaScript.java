package dev.slotless.it.capture;

import dev.slotless.it.harness.TestDatabase;
import dev.slotless.source.install.Scripts;
import java.util.Map;

/** Installs capture the way a DBA does, with no connector running. */
public final class DbaScript {
    private DbaScript() {}

    /** As the database's owner, for every table of {@code public} unless the settings say otherwise. */
    public static void install(TestDatabase database, Map<String, String> settings) {
        Map<String, String> config = database.sourceConnection();
        config.put("topic.prefix", "capture");
        config.put("table.include.list", "public\\..*");
        config.putAll(settings);
        run(database, Scripts.install(config));
    }

    /** The last block commits as it goes, which it can only when it is sent by itself, as psql does. */
    public static void run(TestDatabase database, String script) {
        int last = script.lastIndexOf("DO $tables$");
        database.execute(script.substring(0, last), script.substring(last));
    }
}
