package dev.slotless.source;

import dev.slotless.config.BadSetting;
import dev.slotless.config.Validation;
import dev.slotless.config.Version;
import dev.slotless.source.config.SourceConfig;
import dev.slotless.source.install.Preflight;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.source.SourceConnector;

/** Publishes the changes that triggers log in a PostgreSQL database, as Debezium-style records. */
public final class SlotlessSourceConnector extends SourceConnector {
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
