package dev.slotless.source;

import dev.slotless.config.BadSetting;
import dev.slotless.config.Validation;
import dev.slotless.config.Version;
import dev.slotless.source.config.DebeziumSettings;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.install.Preflight;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.source.SourceConnector;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes the changes that triggers log in a PostgreSQL database, as Debezium-style records. */
public final class SlotlessSourceConnector extends SourceConnector {
    private static final Logger LOG = LoggerFactory.getLogger(SlotlessSourceConnector.class);

    private Map<String, String> settings = Map.of();

    @Override
    public String version() {
        return Version.CURRENT;
    }

    @Override
    public ConfigDef config() {
        return SourceConfig.definition();
    }

    @Override
    public Config validate(Map<String, String> proposed) {
        Validation validation = new Validation(config(), proposed);
        DebeziumSettings.refused(proposed).forEach(validation::reject);
        if (validation.passed()) {
            try {
                Preflight.check(new SourceConfig(proposed));
            } catch (BadSetting problem) {
                validation.reject(problem);
            }
        }
        return validation.result();
    }

    @Override
    public void start(Map<String, String> given) {
        settings = given;
        List<String> ignored = DebeziumSettings.ignored(given);
        if (!ignored.isEmpty()) {
            LOG.warn(
                    "Ignoring the Debezium settings {}. Slotless uses no replication slot or publication: drop those"
                            + " that Debezium left, or they keep WAL from being removed.",
                    ignored);
        }
    }

    @Override
    public Class<? extends Task> taskClass() {
        return SlotlessSourceTask.class;
    }

    /** One task reads the log, which keeps the order of commits across tables. */
    @Override
    public List<Map<String, String>> taskConfigs(int maxTasks) {
        return List.of(settings);
    }

    @Override
    public void stop() {}
}
