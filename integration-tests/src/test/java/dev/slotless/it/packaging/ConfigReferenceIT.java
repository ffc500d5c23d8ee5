package dev.slotless.it.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.cluster.Checkout;
import dev.slotless.sink.SlotlessSinkConnector;
import dev.slotless.source.SlotlessSourceConnector;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class ConfigReferenceIT {
    @Test
    void theReferenceIsCurrent() throws IOException {
        Path file = Checkout.root().resolve("docs/configuration.md");
        String page = ConfigReference.page(new SlotlessSourceConnector(), new SlotlessSinkConnector());
        if (Boolean.getBoolean("update")) {
            Files.writeString(file, page);
        }

        assertThat(file).as("To regenerate it, run %s", ConfigReference.COMMAND).hasContent(page);
    }
}
