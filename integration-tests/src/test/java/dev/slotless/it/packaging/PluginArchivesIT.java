package dev.slotless.it.packaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.Checkout;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PluginArchivesIT {
    private static final String SERVICES = "META-INF/services/";

    @ParameterizedTest
    @CsvSource({
        "0, org.apache.kafka.connect.source.SourceConnector, dev.slotless.source.SlotlessSourceConnector",
        "1, org.apache.kafka.connect.sink.SinkConnector, dev.slotless.sink.SlotlessSinkConnector"
    })
    void anArchiveHasItsManifestAndDriverAndNothingOfTheWorker(int archive, String service, String connector)
            throws IOException {
        Map<String, String> files = filesInJars(Checkout.pluginArchives().get(archive));

        assertThat(files.keySet())
                .contains(SERVICES + service, connector.replace('.', '/') + ".class", "org/postgresql/Driver.class")
                .noneMatch(name -> name.startsWith("org/apache/kafka/") || name.startsWith("org/slf4j/"));
        assertThat(files.get(SERVICES + service).lines()).contains(connector);
        for (String role : List.of("Converter", "HeaderConverter")) {
            assertThat(files.get(SERVICES + "org.apache.kafka.connect.storage." + role))
                    .isEqualTo("dev.slotless.json.FastJsonConverter\n");
        }
    }

    /** Every file's name, with the text of those that are ServiceLoader manifests. */
    private static Map<String, String> filesInJars(Path archive) throws IOException {
        Map<String, String> files = new HashMap<>();
        try (ZipFile zip = new ZipFile(archive.toFile())) {
            for (ZipEntry jar : Collections.list(zip.entries())) {
                try (ZipInputStream in = new ZipInputStream(zip.getInputStream(jar))) {
                    for (ZipEntry file = in.getNextEntry(); file != null; file = in.getNextEntry()) {
                        String name = file.getName();
                        files.put(name, name.startsWith(SERVICES) ? new String(in.readAllBytes(), UTF_8) : "");
                    }
                }
            }
        }
        return files;
    }
}
